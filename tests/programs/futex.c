/* The futex operations, called directly: comparison, timeouts, wake counts, bit sets, requeueing.
 */
#include "check.h"

#include <limits.h>
#include <linux/futex.h>

enum { WAITERS = 3, WAITER_BIT = 2, OTHER_BIT = 4 };

static uint32_t first, second;

/* `fourth` is a timeout's address or a count, as the operation has it. */
static long futex(uint32_t *word, int operation, uint32_t value, uintptr_t fourth, uint32_t last)
{
    return syscall(SYS_futex, word, operation | FUTEX_PRIVATE_FLAG, value, fourth, &second, last);
}

static void *wait_on_first(void *unused)
{
    CHECK_OK(futex(&first, FUTEX_WAIT_BITSET, 0, 0, WAITER_BIT));
    return unused;
}

static void check_absolute_timeout(clockid_t clock, int flag)
{
    struct timespec deadline = to_timespec(now(clock) + 5 * MILLISECOND);
    CHECK_FAILS(futex(&first, FUTEX_WAIT_BITSET | flag, 0, (uintptr_t)&deadline, WAITER_BIT),
                ETIMEDOUT);
    CHECK(now(clock) >= to_nanoseconds(deadline));
}

static void check_waits_that_fail(void)
{
    struct timespec duration = to_timespec(5 * MILLISECOND);
    int64_t start = now(CLOCK_MONOTONIC);
    CHECK_FAILS(futex(&first, FUTEX_WAIT, 0, (uintptr_t)&duration, 0), ETIMEDOUT);
    CHECK(now(CLOCK_MONOTONIC) - start >= 5 * MILLISECOND);
    check_absolute_timeout(CLOCK_MONOTONIC, 0);
    check_absolute_timeout(CLOCK_REALTIME, FUTEX_CLOCK_REALTIME);
    CHECK_FAILS(futex(&first, FUTEX_WAIT, 1, 0, 0), EAGAIN);
    CHECK_FAILS(futex(NULL, FUTEX_WAIT, 0, 0, 0), EFAULT);
}

int main(void)
{
    pthread_t waiters[WAITERS];
    check_waits_that_fail();
    CHECK_EQ(futex(&first, FUTEX_WAKE, 1, 0, 0), 0);
    for (int i = 0; i < WAITERS; i++)
        waiters[i] = start_thread(wait_on_first, NULL);
    CHECK_FAILS(futex(&first, FUTEX_CMP_REQUEUE, 0, INT_MAX, 1), EAGAIN);
    for (long moved = 0; moved != WAITERS; sched_yield()) {
        long count = futex(&first, FUTEX_CMP_REQUEUE, 0, INT_MAX, 0);
        CHECK(count >= 0);
        moved += count;
    }
    CHECK_EQ(futex(&first, FUTEX_WAKE, INT_MAX, 0, 0), 0);
    CHECK_EQ(futex(&second, FUTEX_WAKE_BITSET, INT_MAX, 0, OTHER_BIT), 0);
    CHECK_EQ(futex(&second, FUTEX_WAKE, 1, 0, 0), 1);
    CHECK_EQ(
        futex(&first, FUTEX_WAKE_OP, 1, INT_MAX, FUTEX_OP(FUTEX_OP_SET, 7, FUTEX_OP_CMP_EQ, 0)),
        WAITERS - 1);
    CHECK_EQ(second, 7);
    for (int i = 0; i < WAITERS; i++)
        join_thread(waiters[i]);
    return passed("futexes wait, time out, wake and requeue");
}
