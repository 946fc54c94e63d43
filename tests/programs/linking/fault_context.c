/* A fault shows the program's own pc and registers, those that translated code takes included, and
 * a handler's edits take effect. */
#include "machine.h"

#pragma GCC visibility push(hidden) /* local labels have no slot in the GOT */
extern const uint8_t faulting[], resumed[];
#pragma GCC visibility pop

static void mend(int number, siginfo_t *info, void *context)
{
    CHECK_EQ(*pc_in(context), faulting);
    CHECK((uintptr_t)info->si_addr < FIRST_TAKEN + TAKEN_COUNT);
    for (unsigned taken = FIRST_TAKEN; taken < FIRST_TAKEN + TAKEN_COUNT; taken++)
        CHECK_EQ(*register_in(context, taken), taken);
    *register_in(context, SUMMED_FIRST) = 1000;
    *register_in(context, SUMMED_SECOND) = 234;
    *pc_in(context) = (uintptr_t)resumed;
    count_signal(number, info, context);
}

int main(void)
{
    uint64_t sum;
    on_signal(SIGSEGV, mend, 0);
    FAULT_WITH_TAKEN(sum);
    CHECK_EQ(sum, 1234);
    CHECK_EQ(*signal_count(SIGSEGV), 1);
    return passed("a handler sees and edits the program's registers");
}
