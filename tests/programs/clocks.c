/* Every clock advances for a thread that does nothing but read it, and every way of reading the
 * time tells the same story. */
#include "check.h"

#include <sys/resource.h>
#include <sys/times.h>

static void check_advances(clockid_t clock)
{
    struct timespec resolution;
    CHECK_OK(clock_getres(clock, &resolution));
    CHECK(to_nanoseconds(resolution) > 0);
    int64_t start = now(clock);
    int64_t last = start;
    while (last < start + 2 * MILLISECOND) {
        int64_t next = now(clock);
        CHECK(next >= last);
        last = next;
    }
    SAY("clock %d: %" PRId64, clock, last);
}

static void check_wall_clocks_agree(void)
{
    struct timeval library;
    struct timespec direct;
    time_t seconds = time(NULL);
    int64_t before = now(CLOCK_REALTIME);
    CHECK_OK(gettimeofday(&library, NULL));
    CHECK_OK(syscall(SYS_clock_gettime, CLOCK_REALTIME, &direct));
    int64_t microseconds = library.tv_sec * 1000000 + library.tv_usec;
    CHECK(seconds <= before / SECOND);
    CHECK(before / 1000 <= microseconds);
    CHECK(microseconds <= to_nanoseconds(direct) / 1000);
    CHECK(to_nanoseconds(direct) <= now(CLOCK_REALTIME));
}

int main(void)
{
    static const clockid_t clocks[] = {
        CLOCK_REALTIME,          CLOCK_MONOTONIC,     CLOCK_PROCESS_CPUTIME_ID,
        CLOCK_THREAD_CPUTIME_ID, CLOCK_MONOTONIC_RAW, CLOCK_REALTIME_COARSE,
        CLOCK_MONOTONIC_COARSE,  CLOCK_BOOTTIME,      CLOCK_TAI};
    for (size_t i = 0; i < COUNT(clocks); i++)
        check_advances(clocks[i]);
    check_wall_clocks_agree();
    CHECK_FAILS(clock_gettime(1000, &(struct timespec){0}), EINVAL);

    struct rusage usage;
    struct tms spent;
    CHECK_OK(getrusage(RUSAGE_SELF, &usage));
    CHECK(timerisset(&usage.ru_utime) || timerisset(&usage.ru_stime));
    clock_t elapsed = times(&spent);
    SAY("rusage %ld, times %ld %ld", usage.ru_utime.tv_usec, elapsed, spent.tms_utime);
    return passed("clocks advance and agree");
}
