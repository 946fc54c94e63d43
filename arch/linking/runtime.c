/* Between each ISA's gates and the portable runtime: moves the kept registers between their homes
 * and the register file. Freestanding. */
#include "arch/linking/gates.h"

static bool depart(bool runs)
{
    for (unsigned i = 0; STEALS_REGISTERS && i < KEPT_COUNT; i++)
        MAILBOX->scratch.homes[i] = MAILBOX->registers.general[REGISTER_A + i];
    MAILBOX->scratch.reservation = MAILBOX->registers.hidden.reservation;
    return runs;
}

bool gates_enter(void)
{
    for (unsigned i = 0; i < KEPT_COUNT; i++)
        MAILBOX->registers.general[REGISTER_A + i] = MAILBOX->scratch.homes[i];
    MAILBOX->registers.hidden =
        (HiddenState){MAILBOX->scratch.reservation, MAILBOX->scratch.question};
    /* No jump is dispatched as such, but an empty slot for returns leads to the first gate. */
    if (MAILBOX->gate == ENTRY_JUMP)
        MAILBOX->gate = ENTRY_RETURN;
    return depart(runtime_enter());
}

bool gates_wake(void)
{
    return depart(runtime_wake());
}

void arch_runtime_redispatch(EntryKind kind, uint32_t host)
{
    (void)kind;
    MAILBOX->resume = ARCH_WINDOW + host;
    if (!STEALS_REGISTERS)
        MAILBOX->registers.general[REGISTER_A] = MAILBOX->registers.pc;
}
