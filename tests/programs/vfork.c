/* A vfork child shares its parent's memory, and holds the parent until it exits or execs. */
#include "check.h"

static volatile int written_by_child;

static void check_child(bool exec, int code)
{
    pid_t child = vfork();
    if (child == 0) {
        sleep_for(5 * MILLISECOND);
        written_by_child = code;
        if (exec)
            execl("/bin/sh", "sh", "-c", "exit 4", (char *)NULL);
        _exit(3);
    }
    CHECK_EQ(written_by_child, code);
    expect_exit(child, code);
}

int main(void)
{
    check_child(false, 3);
    check_child(true, 4);
    return passed("vfork shares memory and holds the parent");
}
