/* Timer signals land in a loop that makes no system call. The handler prints the pc and the loop's
 * count, so a replay that is off by one instruction prints something else; and it spoils the vector
 * that also holds the count. */
#include "machine.h"

#pragma GCC visibility push(hidden) /* local labels have no slot in the GOT */
extern const uint8_t loop_start[], loop_end[];
#pragma GCC visibility pop

static atomic_int remaining = 20;

static void sample(int number, siginfo_t *info, void *context)
{
    uint64_t offset = *pc_in(context) - (uintptr_t)loop_start;
    count_signal(number, info, context);
    if (offset < (uintptr_t)loop_end - (uintptr_t)loop_start) {
        SAY("at +%" PRIu64 " with count %" PRIu64, offset,
            *register_in(context, COUNTING_REGISTER));
        remaining--;
    }
    SPOIL_VECTORS();
}

int main(void)
{
    uint64_t counts[3] = {0};
    on_signal(SIGALRM, sample, SA_RESTART);
    repeat_timer(ITIMER_REAL, 10);
    COUNT_EVERYWHERE(&remaining, counts);
    repeat_timer(ITIMER_REAL, 0);
    CHECK(counts[0] > 0);
    CHECK_EQ(counts[1], counts[0]);
    CHECK_EQ(counts[2], counts[0]);
    return passed("asynchronous signals report the program's pc, and keep its vectors");
}
