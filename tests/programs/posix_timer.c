/* timer_create: a wall-clock timer with a payload and overruns, and a profiler's timer on one
 * thread's CPU clock, aimed at that thread. */
#include "check.h"

static timer_t start_timer(clockid_t clock, struct sigevent *event)
{
    timer_t timer;
    struct timespec period = to_timespec(2 * MILLISECOND);
    CHECK_OK(timer_create(clock, event, &timer));
    CHECK_OK(timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL));
    return timer;
}

static void *profile_self(void *unused)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF};
    uint64_t iterations = 0;
    event._sigev_un._tid = gettid();
    timer_t timer = start_timer(CLOCK_THREAD_CPUTIME_ID, &event);
    while (*signal_count(SIGPROF) < 5)
        iterations++;
    CHECK_OK(timer_delete(timer));
    SAY("%" PRIu64 " iterations", iterations);
    return unused;
}

int main(void)
{
    struct sigevent event = {
        .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN, .sigev_value.sival_int = 77};
    struct itimerspec setting;
    siginfo_t info;
    sigset_t set = mask_signal(SIG_BLOCK, SIGRTMIN);
    timer_t timer = start_timer(CLOCK_MONOTONIC, &event);
    sleep_for(20 * MILLISECOND);
    CHECK_EQ(sigwaitinfo(&set, &info), SIGRTMIN);
    CHECK_EQ(info.si_code, SI_TIMER);
    CHECK_EQ(info.si_value.sival_int, 77);
    CHECK(timer_getoverrun(timer) > 0);
    CHECK_OK(timer_gettime(timer, &setting));
    CHECK_EQ(to_nanoseconds(setting.it_interval), 2 * MILLISECOND);
    CHECK_OK(timer_delete(timer));

    on_signal(SIGPROF, count_signal, SA_RESTART);
    join_thread(start_thread(profile_self, NULL));
    return passed("POSIX timers fire");
}
