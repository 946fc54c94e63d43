/* SIGCHLD names the child and its status. While it is ignored, children leave no zombie. */
#include "check.h"

static siginfo_t received;

static void keep_info(int number, siginfo_t *info, void *context)
{
    received = *info;
    count_signal(number, info, context);
}

int main(void)
{
    on_signal(SIGCHLD, keep_info, 0);
    pid_t child = start_child();
    if (child == 0)
        return 7;
    wait_for_value(signal_count(SIGCHLD), 1);
    CHECK_EQ(received.si_pid, child);
    CHECK_EQ(received.si_code, CLD_EXITED);
    CHECK_EQ(received.si_status, 7);
    expect_exit(child, 7);

    CHECK(signal(SIGCHLD, SIG_IGN) != SIG_ERR);
    if (start_child() == 0)
        return 0;
    CHECK_FAILS(wait(NULL), ECHILD);
    return passed("SIGCHLD reports a child's end");
}
