/* One address holds no code, then a function, then the function patched, then another mapping's. */
#include "../code.h"

#define PLACE ((uint8_t *)0x10000000)

static void map_code(void)
{
    CHECK(mmap(PLACE, PAGE, PROT_RWX, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == PLACE);
}

int main(void)
{
    map_code();
    for (uint32_t value = 1; value <= 3; value++) {
        if (value == 3)
            map_code();
        emit_function(PLACE, value);
        CHECK_EQ(call(PLACE), value);
        CHECK_EQ(PLACE[FUNCTION_SIZE - 1], RET);
    }
    return passed("each version ran");
}
