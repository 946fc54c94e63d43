/* One instruction lies across two pages, and is patched in either. Data shares its pages, and bytes
 * that are no instruction follow it, so translating ahead must do no harm. */
#include "../code.h"

enum { INVALID_OPCODE = 0x06 };

int main(void)
{
    uint8_t *pages = map(2 * PAGE, PROT_RWX, MAP_PRIVATE, -1);
    uint8_t *code = pages + PAGE - 3;
    memset(pages, INVALID_OPCODE, 2 * PAGE);
    emit_function(code, 0);
    for (uint32_t i = 1; i < 20; i++) {
        code[1] = i;
        CHECK_EQ(call(code), (i - 1) << 24 | i);
        code[4] = i;
        code[-1] = code[FUNCTION_SIZE] = i;
        CHECK_EQ(call(code), i << 24 | i);
    }
    return passed("an instruction across two pages is patched in both");
}
