/* Each interval timer interrupts a busy loop; the iteration counts are printed for the replay. */
#include "check.h"

static void check_timer(int which, int number)
{
    struct itimerval setting;
    uint64_t iterations = 0;
    on_signal(number, count_signal, SA_RESTART);
    repeat_timer(which, 4);
    while (*signal_count(number) < 5)
        iterations++;
    CHECK_OK(getitimer(which, &setting));
    CHECK_EQ(setting.it_interval.tv_usec, 4000);
    repeat_timer(which, 0);
    CHECK_OK(getitimer(which, &setting));
    CHECK(!timerisset(&setting.it_value));
    SAY("signal %d: %" PRIu64 " iterations", number, iterations);
}

int main(void)
{
    check_timer(ITIMER_REAL, SIGALRM);
    check_timer(ITIMER_PROF, SIGPROF);
    check_timer(ITIMER_VIRTUAL, SIGVTALRM);
    CHECK_EQ(alarm(1000), 0);
    CHECK(alarm(0) > 0);
    return passed("interval timers fire");
}
