/* Memory that a fork leaves out or wipes is still the parent's, however long it runs on. */
#include "check.h"

int main(void)
{
    volatile char *left_out = map(PAGE, PROT_RW, MAP_PRIVATE, -1);
    volatile char *wiped = map(PAGE, PROT_RW, MAP_PRIVATE, -1);
    CHECK_OK(madvise((void *)left_out, PAGE, MADV_DONTFORK));
    CHECK_OK(madvise((void *)wiped, PAGE, MADV_WIPEONFORK));
    for (char round = 1; round < 100; round++) {
        CHECK_EQ((*left_out)++, round - 1);
        CHECK_EQ((*wiped)++, round - 1);
        getppid();
    }
    pid_t child = start_child();
    if (!child)
        _exit(*wiped);
    expect_exit(child, 0);
    return passed("advice concerns only the child");
}
