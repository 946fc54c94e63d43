/* The system calls whose form is particular to AArch64. */
#include "arch/linking/port.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

const uint8_t planted_syscall[sizeof(long)] = {0x01, 0x00, 0x00, 0xd4};

const uint8_t clone_order[5] = {0, 1, 2, 4, 3};

void forget_call_in_progress(pid_t pid)
{
    int none = -1;
    ptrace(PTRACE_SETREGSET, pid, NT_ARM_SYSTEM_CALL, &(struct iovec){&none, sizeof none});
}

void load_call(pid_t pid, Registers *registers, const MailboxCall *call)
{
    (void)pid;
    registers->general[REGISTER_SYSCALL] = (uint64_t)call->number;
}

/* Before it reports a signal, the kernel has already gone back to a call that it will restart. */
long result_of_call(pid_t pid, const Registers *registers)
{
    enum { RESTART = -512 };
    long next = ptrace(PTRACE_PEEKTEXT, pid, registers->pc, NULL);
    return memcmp(&next, planted_syscall, INSTRUCTION_ALIGNMENT) == 0 ? RESTART
                                                                      : (long)registers->general[0];
}
