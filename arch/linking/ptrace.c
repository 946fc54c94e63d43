/* A stopped process's real registers. The mailbox carries them at ordinary stops, so this serves
 * only faults, new processes and core dumps. */
#include "arch/linking/port.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

static void get_general(pid_t pid, Registers *registers)
{
    elf_gregset_t general = {0};
    ptrace(PTRACE_GETREGSET, pid, NT_PRSTATUS, &(struct iovec){general, sizeof general});
    registers_from_kernel(registers, general);
}

static void set_general(pid_t pid, const Registers *registers)
{
    elf_gregset_t general;
    arch_core_registers(registers, general);
    ptrace(PTRACE_SETREGSET, pid, NT_PRSTATUS, &(struct iovec){general, sizeof general});
    forget_call_in_progress(pid);
}

static void move_sets(pid_t pid, int request, const Registers *registers)
{
    for (const RegisterSet *set = register_sets; set->type; set++)
        ptrace(request, pid, (long)set->type,
               &(struct iovec){(uint8_t *)registers + set->offset, set->size});
}

void arch_ptrace_get(pid_t pid, Registers *registers)
{
    get_general(pid, registers);
    move_sets(pid, PTRACE_GETREGSET, registers);
}

void arch_ptrace_set(pid_t pid, const Registers *registers, const CpuModel *cpu)
{
    (void)cpu;
    set_general(pid, registers);
    move_sets(pid, PTRACE_SETREGSET, registers);
}

void arch_ptrace_redirect(pid_t pid, uint64_t pc)
{
    Registers registers;
    get_general(pid, &registers);
    registers.pc = pc;
    set_general(pid, &registers);
}

void arch_ptrace_prepare_call(pid_t pid, uint64_t pc, const MailboxCall *call)
{
    Registers registers;
    get_general(pid, &registers);
    registers.pc = pc;
    memcpy(registers.general + REGISTER_ARGUMENTS, call->arguments, sizeof call->arguments);
    load_call(pid, &registers, call);
    set_general(pid, &registers);
}

long arch_ptrace_call_result(pid_t pid)
{
    Registers registers;
    get_general(pid, &registers);
    return result_of_call(pid, &registers);
}

uint64_t arch_ptrace_plant_syscall(pid_t pid)
{
    Registers registers;
    get_general(pid, &registers);
    uint64_t address = align_down(registers.pc, sizeof(long));
    long code;
    memcpy(&code, planted_syscall, sizeof code);
    ptrace(PTRACE_POKETEXT, pid, address, code);
    return address;
}
