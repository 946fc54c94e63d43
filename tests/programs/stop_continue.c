/* SIGSTOP holds a child until SIGCONT, and its parent hears of both. */
#include "check.h"

int main(void)
{
    atomic_long *progress = map(PAGE, PROT_RW, MAP_SHARED, -1);
    int status = 0;
    pid_t child = start_child();
    if (child == 0)
        for (;;)
            ++*progress;
    while (*progress == 0)
        sched_yield();
    CHECK_OK(kill(child, SIGSTOP));
    CHECK_EQ(waitpid(child, &status, WUNTRACED), child);
    CHECK_EQ(status, W_STOPCODE(SIGSTOP));
    long stopped_at = *progress;
    sleep_for(20 * MILLISECOND);
    CHECK_EQ(*progress, stopped_at);

    CHECK_OK(kill(child, SIGCONT));
    CHECK_EQ(waitpid(child, &status, WCONTINUED), child);
    CHECK(WIFCONTINUED(status));
    while (*progress == stopped_at)
        sched_yield();
    CHECK_OK(kill(child, SIGKILL));
    expect_killed(child, SIGKILL);
    SAY("stopped at %ld, killed at %ld", stopped_at, (long)*progress);
    return passed("a child stops and continues");
}
