/* A timerfd follows the program's clock, whether it is read or polled. */
#include "check.h"

#include <poll.h>
#include <sys/timerfd.h>

int main(void)
{
    uint64_t expirations = 0;
    int fd = timerfd_create(CLOCK_MONOTONIC, 0);
    struct pollfd readable = {.fd = fd, .events = POLLIN};
    CHECK_EQ(poll(&readable, 1, 0), 0);

    struct itimerspec once = {.it_value = to_timespec(now(CLOCK_MONOTONIC) + 10 * MILLISECOND)};
    CHECK_OK(timerfd_settime(fd, TFD_TIMER_ABSTIME, &once, NULL));
    CHECK_EQ(poll(&readable, 1, -1), 1);
    CHECK(now(CLOCK_MONOTONIC) >= to_nanoseconds(once.it_value));
    CHECK_EQ(read(fd, &expirations, sizeof expirations), sizeof expirations);
    CHECK_EQ(expirations, 1);

    struct timespec period = to_timespec(2 * MILLISECOND);
    int64_t start = now(CLOCK_MONOTONIC);
    CHECK_OK(timerfd_settime(fd, 0, &(struct itimerspec){period, period}, NULL));
    for (uint64_t total = 0; total < 10; total += expirations)
        CHECK_EQ(read(fd, &expirations, sizeof expirations), sizeof expirations);
    CHECK(now(CLOCK_MONOTONIC) - start >= 20 * MILLISECOND);
    return passed("a timerfd expires");
}
