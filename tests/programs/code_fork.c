/* After fork, private code is each process's own: neither sees the other's patches. */
#include "code.h"

int main(void)
{
    atomic_int *step = map(PAGE, PROT_RW, MAP_SHARED, -1);
    uint8_t *code = map(PAGE, PROT_RWX, MAP_PRIVATE, -1);
    emit_function(code, 1);
    CHECK_EQ(call(code), 1);
    pid_t child = start_child();
    if (child == 0) {
        wait_for_value(step, 1);
        CHECK(holds_function(code, 1));
        CHECK_EQ(call(code), 1);
        emit_function(code, 3);
        CHECK_EQ(call(code), 3);
        return 0;
    }
    emit_function(code, 2);
    CHECK_EQ(call(code), 2);
    *step = 1;
    expect_exit(child, 0);
    CHECK(holds_function(code, 2));
    CHECK_EQ(call(code), 2);
    return passed("private code is not shared with a child");
}
