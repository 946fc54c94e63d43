/* A stopped process's real registers. The mailbox carries them at ordinary stops, so this serves
 * only faults, new processes and core dumps. */
#include "arch/debug.h"
#include "vector_state.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

typedef struct user_regs_struct KernelRegisters;

static unsigned long long *general_field(KernelRegisters *kernel, size_t number)
{
    unsigned long long *const fields[] = {&kernel->rax, &kernel->rcx, &kernel->rdx, &kernel->rbx,
                                          &kernel->rsp, &kernel->rbp, &kernel->rsi, &kernel->rdi,
                                          &kernel->r8,  &kernel->r9,  &kernel->r10, &kernel->r11,
                                          &kernel->r12, &kernel->r13, &kernel->r14, &kernel->r15};
    return fields[number];
}

static KernelRegisters get_general(pid_t pid)
{
    KernelRegisters kernel = {0};
    ptrace(PTRACE_GETREGS, pid, NULL, &kernel);
    return kernel;
}

static void set_general(pid_t pid, KernelRegisters *kernel, uint64_t pc)
{
    kernel->rip = pc;
    kernel->orig_rax = (unsigned long long)-1; /* no call in progress, so none to restart */
    ptrace(PTRACE_SETREGS, pid, NULL, kernel);
}

void arch_ptrace_get(pid_t pid, Registers *registers)
{
    KernelRegisters kernel = get_general(pid);
    for (size_t i = 0; i < COUNT_OF(registers->general); i++)
        registers->general[i] = *general_field(&kernel, i);
    registers->pc = kernel.rip;
    registers->flags = kernel.eflags;
    ptrace(PTRACE_GETREGSET, pid, NT_X86_XSTATE,
           &(struct iovec){registers->vector, sizeof registers->vector});
}

static KernelRegisters in_kernel_layout(const Registers *registers)
{
    KernelRegisters kernel = {.rip = registers->pc,
                              .orig_rax = (unsigned long long)-1,
                              .eflags = registers->flags,
                              .fs_base = registers->tls,
                              .cs = ARCH_CODE_SELECTOR,
                              .ss = ARCH_STACK_SELECTOR};
    for (size_t i = 0; i < COUNT_OF(registers->general); i++)
        *general_field(&kernel, i) = registers->general[i];
    return kernel;
}

void arch_core_registers(const Registers *registers, elf_gregset_t general)
{
    KernelRegisters kernel = in_kernel_layout(registers);
    memcpy(general, &kernel, sizeof kernel);
}

void arch_ptrace_set(pid_t pid, const Registers *registers, const CpuModel *cpu)
{
    KernelRegisters kernel = in_kernel_layout(registers);
    set_general(pid, &kernel, registers->pc);

    /* The kernel takes only an image of its own full size. */
    uint8_t image[16 * KIB];
    struct iovec whole = {image, sizeof image};
    if (ptrace(PTRACE_GETREGSET, pid, NT_X86_XSTATE, &whole) < 0)
        return;
    memcpy(image, registers->vector, cpu->state_size);
    normalise_vector_state(image, cpu);
    ptrace(PTRACE_SETREGSET, pid, NT_X86_XSTATE, &whole);
}

void arch_ptrace_redirect(pid_t pid, uint64_t pc)
{
    enum { TRAP_AND_ALIGNMENT_FLAGS = 0x40100 };
    KernelRegisters kernel = get_general(pid);
    kernel.eflags &= ~(unsigned long long)TRAP_AND_ALIGNMENT_FLAGS;
    set_general(pid, &kernel, pc);
}

void arch_ptrace_prepare_call(pid_t pid, uint64_t pc, const MailboxCall *call)
{
    static const uint8_t order[] = {RDI, RSI, RDX, R10, R8, R9};
    KernelRegisters kernel = get_general(pid);
    kernel.rax = (unsigned long long)call->number;
    for (size_t i = 0; i < COUNT_OF(order); i++)
        *general_field(&kernel, order[i]) = call->arguments[i];
    set_general(pid, &kernel, pc);
}

long arch_ptrace_call_result(pid_t pid)
{
    return (long)get_general(pid).rax;
}

uint64_t arch_ptrace_plant_syscall(pid_t pid)
{
    uint64_t address = align_down(get_general(pid).rip, sizeof(long));
    ptrace(PTRACE_POKETEXT, pid, address, 0x0b0f050fL); /* syscall; ud2 */
    return address;
}
