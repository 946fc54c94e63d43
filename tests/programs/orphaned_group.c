/* Nobody is left to continue an orphaned process group, so it must not stay stopped. */
#include "check.h"

int main(void)
{
    pid_t child = start_child();
    if (child == 0) {
        CHECK(setsid() > 0);
        CHECK_OK(raise(SIGTSTP));
        _exit(0);
    }
    expect_exit(child, 0);

    int ends[2];
    CHECK_OK(pipe(ends));
    child = start_child();
    if (child == 0) {
        CHECK_OK(setpgid(0, 0));
        on_signal(SIGHUP, count_signal, 0);
        pid_t orphan = start_child();
        if (orphan == 0) {
            CHECK_OK(raise(SIGSTOP));
            send_text(ends[1], *signal_count(SIGHUP) ? "hung up" : "resumed");
        } else {
            CHECK_EQ(waitpid(orphan, NULL, WUNTRACED), orphan);
        }
        _exit(0);
    }
    expect_exit(child, 0);
    expect_text(ends[0], "hung up");
    return passed("orphaned process groups run on");
}
