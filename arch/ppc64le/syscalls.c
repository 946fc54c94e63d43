/* The system calls whose form is particular to POWER. */
#include "arch/linking/port.h"

const uint8_t planted_syscall[sizeof(long)] = {0x02, 0x00, 0x00, 0x44};
const uint8_t clone_order[5] = {0, 1, 2, 4, 3};

/* Setting the registers has cleared the kernel's note of which trap it is in. */
void forget_call_in_progress(pid_t pid)
{
    (void)pid;
}

void load_call(pid_t pid, Registers *registers, const MailboxCall *call)
{
    (void)pid;
    registers->general[REGISTER_SYSCALL] = (uint64_t)call->number;
}

long result_of_call(pid_t pid, const Registers *registers)
{
    (void)pid;
    long value = (long)registers->general[REGISTER_ARGUMENTS];
    return registers->flags & CALL_FAILED ? -value : value;
}
