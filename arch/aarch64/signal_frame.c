/* Signal frames in the kernel's layout (arch/arm64/kernel/signal.c), but with only the state that
 * the program was told of, and with every byte defined. */
#include "arch/linking/port.h"

#include <ucontext.h>

/* The start of the context's reserved area. Zeros end its list of records. */
typedef struct {
    struct _aarch64_ctx head;
    uint8_t status_and_control[VECTOR_PADDING - VECTOR_STATUS];
    uint8_t registers[VECTOR_STATUS];
    struct esr_context syndrome;
} Records;

typedef struct {
    siginfo_t info;
    ucontext_t context;
    uint64_t frame_record[2];
} Frame;

_Static_assert(sizeof(Frame) <= ARCH_MAX_SIGNAL_FRAME, "the frame fits");

/* `trap` is the exception syndrome, from which handlers tell a write from a read. */
void arch_describe_trap(SignalEntry *entry, Access access)
{
    enum { FETCH_ABORT = 0x20, DATA_ABORT = 0x24, LONG = 1 << 25, WRITE = 1 << 6 };
    enum { UNMAPPED = 7, DENIED = 15 };
    const siginfo_t *info = &entry->info;
    if ((info->si_signo == SIGSEGV || info->si_signo == SIGBUS) && info->si_code != SI_KERNEL)
        entry->trap =
            (uint64_t)(access == ACCESS_FETCH ? FETCH_ABORT : DATA_ABORT) << 26 | LONG |
            (access == ACCESS_WRITE ? WRITE : 0) |
            (info->si_signo == SIGSEGV && info->si_code == SEGV_ACCERR ? DENIED : UNMAPPED);
}

void arch_enter_handler(Registers *registers, const CpuModel *cpu, const SignalEntry *entry,
                        SignalFrame *frame)
{
    (void)cpu;
    Frame made;
    memset(&made, 0, sizeof made);
    made.info = entry->info;
    copy_alternate_stack(&made.context.uc_stack, &entry->alternate_stack);
    memcpy(&made.context.uc_sigmask, &entry->mask, sizeof entry->mask);
    mcontext_t *machine = &made.context.uc_mcontext;
    machine->fault_address = entry->trap ? (uint64_t)entry->info.si_addr : 0;
    memcpy((uint8_t *)machine + offsetof(mcontext_t, regs), registers, sizeof(elf_gregset_t));
    Records records = {.head = {FPSIMD_MAGIC, offsetof(Records, syndrome)}};
    memcpy(records.registers, registers->vector, sizeof records.registers);
    memcpy(records.status_and_control, registers->vector + VECTOR_STATUS,
           sizeof records.status_and_control);
    if (entry->trap)
        records.syndrome = (struct esr_context){{ESR_MAGIC, sizeof records.syndrome}, entry->trap};
    memcpy(machine->__reserved, &records, sizeof records);
    memcpy(made.frame_record, registers->general + REGISTER_FRAME, sizeof made.frame_record);

    frame->address = align_down(entry->stack - sizeof made, 16);
    frame->size = sizeof made;
    memcpy(frame->bytes, &made, sizeof made);
    registers->pc = entry->handler;
    registers->general[0] = (uint64_t)entry->info.si_signo;
    registers->general[1] = frame->address + offsetof(Frame, info);
    registers->general[2] = frame->address + offsetof(Frame, context);
    registers->general[REGISTER_FRAME] = frame->address + offsetof(Frame, frame_record);
    registers->general[REGISTER_LINK] = entry->restorer;
    registers->general[REGISTER_STACK] = frame->address;
    arch_drop_reservation(registers);
}

bool arch_leave_handler(Registers *registers, const CpuModel *cpu, MemoryReader *reader,
                        void *context, SignalEntry *entry)
{
    ucontext_t saved;
    Records records;
    uint64_t stack = arch_stack_pointer(registers);
    if (stack % 16 || !reader(context, stack + offsetof(Frame, context), &saved, sizeof saved))
        return false;
    memcpy(&records, saved.uc_mcontext.__reserved, sizeof records);
    if (records.head.magic != FPSIMD_MAGIC)
        return false;
    memcpy(registers, (uint8_t *)&saved.uc_mcontext + offsetof(mcontext_t, regs),
           sizeof(elf_gregset_t));
    memcpy(registers->vector, records.registers, sizeof records.registers);
    memcpy(registers->vector + VECTOR_STATUS, records.status_and_control,
           sizeof records.status_and_control);
    arch_drop_reservation(registers);
    arch_registers_sanitise(registers, cpu);
    memcpy(&entry->mask, &saved.uc_sigmask, sizeof entry->mask);
    entry->alternate_stack = saved.uc_stack;
    return true;
}
