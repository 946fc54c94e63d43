/* Signal frames in the kernel's layout (arch/x86/kernel/signal_64.c), but with only the state that
 * the program was told of, and with every byte defined. */
#include "arch/arch.h"
#include "vector_state.h"

#include <ucontext.h>

typedef struct {
    uint64_t flags;
    uint64_t link;
    stack_t alternate_stack;
    mcontext_t machine;
    uint64_t mask;
} KernelContext;

typedef struct {
    uint64_t return_address;
    KernelContext context;
    siginfo_t info;
} Frame;

enum { CONTEXT_HAS_XSTATE_AND_SS = 7, DIRECTION_FLAG = 0x400 };
#define USER_SEGMENTS 0x002b000000000033

static const uint8_t context_index[16] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                          REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                          REG_R12, REG_R13, REG_R14, REG_R15};

void arch_describe_trap(SignalEntry *entry, Access access)
{
    enum { DIVIDE = 0, BREAKPOINT = 3, INVALID = 6, PROTECTION = 13, PAGE = 14, SIMD = 19 };
    enum { PRESENT = 1, USER = 4 };
    static const uint8_t access_bits[] = {[ACCESS_WRITE] = 2, [ACCESS_FETCH] = 16};
    const siginfo_t *info = &entry->info;
    if (info->si_signo == SIGFPE)
        entry->trap = info->si_code == FPE_INTDIV ? DIVIDE : SIMD;
    else if (info->si_signo == SIGILL)
        entry->trap = INVALID;
    else if (info->si_signo == SIGTRAP)
        entry->trap = BREAKPOINT;
    else
        entry->trap = info->si_code == SI_KERNEL ? PROTECTION : PAGE;
    bool denied = info->si_signo == SIGSEGV && info->si_code == SEGV_ACCERR;
    if (entry->trap == PAGE)
        entry->trap_error = USER | access_bits[access] | (denied ? PRESENT : 0);
}

static void write_vector_state(uint8_t *image, const Registers *registers, const CpuModel *cpu)
{
    memcpy(image, registers->vector, STATE_HEADER_END);
    for (unsigned i = FIRST_EXTENDED_COMPONENT; i < COMPONENT_LIMIT; i++)
        memcpy(image + cpu->components[i].offset, registers->vector + cpu->components[i].offset,
               cpu->components[i].size);
    normalise_vector_state(image, cpu);
    struct _fpx_sw_bytes description = {.magic1 = FP_XSTATE_MAGIC1,
                                        .extended_size = cpu->state_size + FP_XSTATE_MAGIC2_SIZE,
                                        .xstate_bv = cpu->state_mask,
                                        .xstate_size = cpu->state_size};
    const uint32_t closing_magic = FP_XSTATE_MAGIC2;
    memcpy(image + STATE_SOFTWARE, &description, sizeof description);
    memcpy(image + cpu->state_size, &closing_magic, sizeof closing_magic);
}

void arch_enter_handler(Registers *registers, const CpuModel *cpu, const SignalEntry *entry,
                        SignalFrame *frame)
{
    uint64_t state = align_down(entry->stack - cpu->state_size - FP_XSTATE_MAGIC2_SIZE, 64);
    frame->address = align_down(state - sizeof(Frame), 16) - sizeof(uint64_t);
    frame->size = state - frame->address + cpu->state_size + FP_XSTATE_MAGIC2_SIZE;
    memset(frame->bytes, 0, frame->size);
    write_vector_state(frame->bytes + (state - frame->address), registers, cpu);

    Frame head;
    memset(&head, 0, sizeof head);
    head.return_address = entry->restorer;
    head.info = entry->info;
    head.context.flags = CONTEXT_HAS_XSTATE_AND_SS;
    head.context.alternate_stack.ss_sp = entry->alternate_stack.ss_sp;
    head.context.alternate_stack.ss_flags = entry->alternate_stack.ss_flags;
    head.context.alternate_stack.ss_size = entry->alternate_stack.ss_size;
    head.context.mask = entry->mask;
    head.context.machine.fpregs = (fpregset_t)state;
    greg_t *saved = head.context.machine.gregs;
    for (size_t i = 0; i < COUNT_OF(context_index); i++)
        saved[context_index[i]] = (greg_t)registers->general[i];
    saved[REG_RIP] = (greg_t)registers->pc;
    saved[REG_EFL] = (greg_t)registers->flags;
    saved[REG_CSGSFS] = USER_SEGMENTS;
    saved[REG_TRAPNO] = (greg_t)entry->trap;
    saved[REG_ERR] = (greg_t)entry->trap_error;
    saved[REG_OLDMASK] = (greg_t)entry->mask;
    saved[REG_CR2] = entry->trap_error ? (greg_t)entry->info.si_addr : 0;
    memcpy(frame->bytes, &head, sizeof head);

    Registers fresh;
    arch_registers_at_exec(&fresh, 0, 0);
    memcpy(registers->vector, fresh.vector, sizeof fresh.vector);
    registers->pc = entry->handler;
    registers->flags &= ~(uint64_t)DIRECTION_FLAG;
    registers->general[RSP] = frame->address;
    registers->general[RAX] = 0;
    registers->general[RDI] = (uint64_t)entry->info.si_signo;
    registers->general[RSI] = frame->address + offsetof(Frame, info);
    registers->general[RDX] = frame->address + offsetof(Frame, context);
}

/* Components that the image calls unused get their initial values, as XRSTOR gives them. */
static bool read_vector_state(Registers *registers, const CpuModel *cpu, MemoryReader *reader,
                              void *context, uint64_t address)
{
    uint8_t image[ARCH_VECTOR_STATE_SIZE];
    if (!reader(context, address, image, STATE_HEADER))
        return false;
    struct _fpx_sw_bytes description;
    memcpy(&description, image + STATE_SOFTWARE, sizeof description);
    image[STATE_HEADER] = COMPONENT_X87 | COMPONENT_SSE;
    if (description.magic1 == FP_XSTATE_MAGIC1 && !reader(context, address, image, cpu->state_size))
        return false;
    uint8_t used = image[STATE_HEADER];
    memcpy(registers->vector + STATE_MXCSR, image + STATE_MXCSR, sizeof(uint32_t));
    if (used & COMPONENT_X87)
        memcpy(registers->vector, image, STATE_XMM);
    if (used & COMPONENT_SSE)
        memcpy(registers->vector + STATE_XMM, image + STATE_XMM, STATE_LEGACY_END - STATE_XMM);
    for (unsigned i = FIRST_EXTENDED_COMPONENT; i < COMPONENT_LIMIT; i++)
        if (used >> i & 1)
            memcpy(registers->vector + cpu->components[i].offset, image + cpu->components[i].offset,
                   cpu->components[i].size);
    normalise_vector_state(registers->vector, cpu);
    return true;
}

bool arch_leave_handler(Registers *registers, const CpuModel *cpu, MemoryReader *reader,
                        void *context, SignalEntry *entry)
{
    KernelContext saved;
    if (!reader(context, registers->general[RSP], &saved, sizeof saved))
        return false;
    Registers restored;
    arch_registers_at_exec(&restored, (uint64_t)saved.machine.gregs[REG_RIP], 0);
    uint64_t state = (uint64_t)saved.machine.fpregs;
    if (state && !read_vector_state(&restored, cpu, reader, context, state))
        return false;
    for (size_t i = 0; i < COUNT_OF(context_index); i++)
        restored.general[i] = (uint64_t)saved.machine.gregs[context_index[i]];
    restored.flags = (uint64_t)saved.machine.gregs[REG_EFL];
    restored.tls = registers->tls;
    arch_registers_sanitise(&restored, cpu);
    *registers = restored;
    entry->mask = saved.mask;
    entry->alternate_stack = saved.alternate_stack;
    return true;
}
