/* The system calls whose form is particular to s390x. */
#include "arch/linking/port.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

const uint8_t planted_syscall[sizeof(long)] = {0x0a, 0x00};
const uint8_t clone_order[5] = {1, 0, 2, 3, 4};

void forget_call_in_progress(pid_t pid)
{
    uint32_t none = 0;
    ptrace(PTRACE_SETREGSET, pid, NT_S390_SYSTEM_CALL, &(struct iovec){&none, sizeof none});
}

void load_call(pid_t pid, Registers *registers, const MailboxCall *call)
{
    registers->general[REGISTER_SYSCALL] = (uint64_t)call->number;
    if (call->number != SYS_mmap)
        return;
    uint64_t block = arch_stack_pointer(registers) - sizeof call->arguments;
    for (size_t i = 0; i < COUNT_OF(call->arguments); i++)
        ptrace(PTRACE_POKEDATA, pid, block + i * sizeof(uint64_t), call->arguments[i]);
    registers->general[REGISTER_ARGUMENTS] = block;
}

long result_of_call(pid_t pid, const Registers *registers)
{
    (void)pid;
    return (long)registers->general[REGISTER_ARGUMENTS];
}
