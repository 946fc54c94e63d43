/* Signal frames in the kernel's layout (arch/powerpc/kernel/signal_64.c), but with only the state
 * that the program was told of, and with every byte defined. */
#include "arch/linking/port.h"

#include <asm/ptrace.h>
#include <ucontext.h>

enum { LOW_HALVES_SIZE = VECTOR_SIZE - VECTOR_LOW_HALVES };

typedef struct {
    ucontext_t context;
    uint8_t rest_of_vectors[LOW_HALVES_SIZE]; /* the C library's context stops short of them */
} KernelContext;

typedef struct {
    uint64_t back_chain;
    uint8_t for_handler[ARCH_SIGNAL_RETURN_POPS - sizeof(uint64_t)];
    KernelContext saved;
    uint64_t unused[5];
    uint64_t info_address;
    uint64_t context_address;
    siginfo_t info;
} Frame;

enum { VECTORS = (offsetof(ucontext_t, uc_mcontext.vmx_reserve) + 15) / 16 * 16 };

_Static_assert(sizeof(Frame) <= ARCH_MAX_SIGNAL_FRAME, "the frame fits");
_Static_assert(VECTORS + VECTOR_FLOATS + LOW_HALVES_SIZE <= sizeof(KernelContext), "vectors too");

/* `trap` is the interrupt's vector, and `trap_error` its DSISR. */
void arch_describe_trap(SignalEntry *entry, Access access)
{
    enum { DATA = 0x300, FETCH = 0x400, PROGRAM = 0x700 };
    enum { UNMAPPED = 1 << 30, DENIED = 1 << 27, STORE = 1 << 25 };
    const siginfo_t *info = &entry->info;
    bool is_of_memory = info->si_signo == SIGSEGV || info->si_signo == SIGBUS;
    entry->trap = !is_of_memory ? PROGRAM : access == ACCESS_FETCH ? FETCH : DATA;
    if (entry->trap == DATA)
        entry->trap_error = (info->si_code == SEGV_ACCERR ? DENIED : UNMAPPED) |
                            (access == ACCESS_WRITE ? STORE : 0);
}

void arch_enter_handler(Registers *registers, const CpuModel *cpu, const SignalEntry *entry,
                        SignalFrame *frame)
{
    (void)cpu;
    frame->address = align_down(entry->stack - sizeof(Frame), 16);
    frame->size = sizeof(Frame);
    Frame made;
    memset(&made, 0, sizeof made);
    made.back_chain = arch_stack_pointer(registers);
    made.info = entry->info;
    made.info_address = frame->address + offsetof(Frame, info);
    made.context_address = frame->address + offsetof(Frame, saved);
    copy_alternate_stack(&made.saved.context.uc_stack, &entry->alternate_stack);
    memcpy(&made.saved.context.uc_sigmask, &entry->mask, sizeof entry->mask);

    mcontext_t *machine = &made.saved.context.uc_mcontext;
    machine->signal = entry->info.si_signo;
    machine->handler = entry->handler;
    machine->regs = (void *)(made.context_address + offsetof(ucontext_t, uc_mcontext.gp_regs));
    machine->v_regs = (void *)(made.context_address + VECTORS);
    arch_core_registers(registers, machine->gp_regs);
    machine->gp_regs[PT_TRAP] = entry->trap;
    machine->gp_regs[PT_DSISR] = entry->trap_error;
    machine->gp_regs[PT_DAR] = entry->trap_error ? (uint64_t)entry->info.si_addr : 0;
    memcpy(machine->fp_regs, registers->vector + VECTOR_FLOATS, sizeof machine->fp_regs);
    uint8_t *vectors = (uint8_t *)&made.saved + VECTORS;
    memcpy(vectors, registers->vector, VECTOR_FLOATS);
    memcpy(vectors + VECTOR_FLOATS, registers->vector + VECTOR_LOW_HALVES, LOW_HALVES_SIZE);
    memcpy(frame->bytes, &made, sizeof made);

    memset(registers->vector + VECTOR_FPSCR, 0, sizeof(uint64_t));
    registers->pc = registers->count = registers->general[REGISTER_ENTRY] = entry->handler;
    registers->link = entry->restorer;
    registers->general[REGISTER_STACK] = frame->address;
    registers->general[3] = (uint64_t)entry->info.si_signo;
    registers->general[4] = made.info_address;
    registers->general[5] = registers->general[6] = made.context_address;
    arch_drop_reservation(registers);
}

bool arch_leave_handler(Registers *registers, const CpuModel *cpu, MemoryReader *reader,
                        void *context, SignalEntry *entry)
{
    KernelContext saved;
    if (!reader(context, arch_stack_pointer(registers), &saved, sizeof saved))
        return false;
    const mcontext_t *machine = &saved.context.uc_mcontext;
    const uint8_t *vectors = (const uint8_t *)&saved + VECTORS;
    registers_from_kernel(registers, machine->gp_regs);
    memcpy(registers->vector, vectors, VECTOR_FLOATS);
    memcpy(registers->vector + VECTOR_FLOATS, machine->fp_regs, sizeof machine->fp_regs);
    memcpy(registers->vector + VECTOR_LOW_HALVES, vectors + VECTOR_FLOATS, LOW_HALVES_SIZE);
    arch_drop_reservation(registers);
    arch_registers_sanitise(registers, cpu);
    memcpy(&entry->mask, &saved.context.uc_sigmask, sizeof entry->mask);
    entry->alternate_stack = saved.context.uc_stack;
    return true;
}
