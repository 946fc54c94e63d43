/* Writing to a pipe without a reader raises SIGPIPE: handled, ignored or fatal. */
#include "check.h"

int main(void)
{
    int ends[2];
    CHECK_OK(pipe(ends));
    CHECK_OK(close(ends[0]));
    on_signal(SIGPIPE, count_signal, 0);
    CHECK_FAILS(write(ends[1], "x", 1), EPIPE);
    CHECK_EQ(*signal_count(SIGPIPE), 1);
    CHECK(signal(SIGPIPE, SIG_IGN) != SIG_ERR);
    CHECK_FAILS(write(ends[1], "x", 1), EPIPE);
    CHECK(signal(SIGPIPE, SIG_DFL) != SIG_ERR);
    pid_t child = start_child();
    if (child == 0)
        return (int)write(ends[1], "x", 1);
    expect_killed(child, SIGPIPE);
    return passed("a broken pipe raises SIGPIPE");
}
