/* OpenJ9 makes a core dump by forking, from a process with threads, a child that kills itself. */
#include "check.h"

static void *idle(void *unused)
{
    (void)unused;
    pause_forever();
}

int main(void)
{
    on_signal(SIGSEGV, count_signal, 0);
    start_thread(idle, NULL);
    pid_t child = start_child();
    if (child == 0) {
        CHECK(signal(SIGSEGV, SIG_DFL) != SIG_ERR);
        kill(getpid(), SIGSEGV);
        _exit(0);
    }
    expect_killed(child, SIGSEGV);
    CHECK_EQ(*signal_count(SIGSEGV), 0);
    return passed("a forked child kills itself with SIGSEGV");
}
