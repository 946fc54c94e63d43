/* Signal frames in the kernel's layout (arch/s390/kernel/signal.c), with every byte defined. */
#include "arch/linking/port.h"

#include <ucontext.h>

enum { REST_OF_VECTORS = VECTOR_SIZE - VECTOR_LOW_HALVES, CONTEXT_HAS_VECTORS = 2 };

typedef struct {
    uint64_t back_chain;
    uint8_t for_handler[160];
    siginfo_t info;
    ucontext_t context;
    uint8_t vectors[REST_OF_VECTORS];
    uint8_t reserved[128];
} Frame;

_Static_assert(sizeof(Frame) <= ARCH_MAX_SIGNAL_FRAME, "the frame fits");

/* The frame says nothing of a fault beyond its siginfo. */
void arch_describe_trap(SignalEntry *entry, Access access)
{
    (void)entry, (void)access;
}

void arch_enter_handler(Registers *registers, const CpuModel *cpu, const SignalEntry *entry,
                        SignalFrame *frame)
{
    (void)cpu;
    Frame made;
    memset(&made, 0, sizeof made);
    made.back_chain = arch_stack_pointer(registers);
    made.info = entry->info;
    made.context.uc_flags = CONTEXT_HAS_VECTORS;
    copy_alternate_stack(&made.context.uc_stack, &entry->alternate_stack);
    memcpy(&made.context.uc_sigmask, &entry->mask, sizeof entry->mask);
    elf_gregset_t general;
    arch_core_registers(registers, general);
    memcpy(&made.context.uc_mcontext, general, offsetof(mcontext_t, fpregs));
    memcpy(&made.context.uc_mcontext.fpregs, registers->vector, VECTOR_LOW_HALVES);
    memcpy(made.vectors, registers->vector + VECTOR_LOW_HALVES, sizeof made.vectors);

    frame->address = align_down(entry->stack - sizeof made, 8);
    frame->size = sizeof made;
    memcpy(frame->bytes, &made, sizeof made);
    registers->pc = entry->handler;
    registers->general[2] = (uint64_t)entry->info.si_signo;
    registers->general[3] = frame->address + offsetof(Frame, info);
    registers->general[4] = frame->address + offsetof(Frame, context);
    registers->general[REGISTER_LINK] = entry->restorer;
    registers->general[REGISTER_STACK] = frame->address;
}

bool arch_leave_handler(Registers *registers, const CpuModel *cpu, MemoryReader *reader,
                        void *context, SignalEntry *entry)
{
    Frame saved;
    if (!reader(context, arch_stack_pointer(registers), &saved, sizeof saved))
        return false;
    elf_gregset_t general = {0};
    memcpy(general, &saved.context.uc_mcontext, offsetof(mcontext_t, fpregs));
    registers_from_kernel(registers, general);
    memcpy(registers->vector, &saved.context.uc_mcontext.fpregs, VECTOR_LOW_HALVES);
    memcpy(registers->vector + VECTOR_LOW_HALVES, saved.vectors, sizeof saved.vectors);
    arch_registers_sanitise(registers, cpu);
    memcpy(&entry->mask, &saved.context.uc_sigmask, sizeof entry->mask);
    entry->alternate_stack = saved.context.uc_stack;
    return true;
}
