/* A million clock reads and thread ids, for a case that counts the trace's events. */
#include "check.h"

int main(void)
{
    const clockid_t clocks[] = {CLOCK_MONOTONIC, CLOCK_REALTIME, CLOCK_THREAD_CPUTIME_ID,
                                CLOCK_PROCESS_CPUTIME_ID};
    int64_t last[COUNT(clocks)] = {0};
    for (int round = 0; round < 150000; round++) {
        for (size_t i = 0; i < COUNT(clocks); i++) {
            int64_t reading = now(clocks[i]);
            CHECK(reading >= last[i]);
            last[i] = reading;
        }
        struct timeval day;
        CHECK_OK(gettimeofday(&day, NULL));
        CHECK(time(NULL) >= day.tv_sec);
        CHECK_EQ(gettid(), getpid());
    }
    return passed("clocks never go back");
}
