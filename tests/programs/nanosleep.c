/* A sleep lasts at least as long as asked, unless a handler cuts it short; then it says what was
 * left, and SA_RESTART does not restart it. */
#include "check.h"

int main(void)
{
    int64_t start = now(CLOCK_MONOTONIC);
    sleep_for(5 * MILLISECOND);
    CHECK(now(CLOCK_MONOTONIC) - start >= 5 * MILLISECOND);

    struct timespec deadline = to_timespec(now(CLOCK_REALTIME) + 5 * MILLISECOND);
    CHECK_OK(clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &deadline, NULL));
    CHECK(now(CLOCK_REALTIME) >= to_nanoseconds(deadline));
    CHECK_FAILS(nanosleep(&(struct timespec){.tv_nsec = SECOND}, NULL), EINVAL);

    struct timespec left = {0};
    on_signal(SIGALRM, count_signal, SA_RESTART);
    repeat_timer(ITIMER_REAL, 10);
    start = now(CLOCK_MONOTONIC);
    CHECK_FAILS(nanosleep(&(struct timespec){.tv_sec = 1000}, &left), EINTR);
    CHECK(now(CLOCK_MONOTONIC) - start + to_nanoseconds(left) >= 1000 * SECOND);
    CHECK(left.tv_sec <= 1000);
    repeat_timer(ITIMER_REAL, 0);
    SAY("left %" PRId64, to_nanoseconds(left));
    return passed("sleeps end on time or with the time left");
}
