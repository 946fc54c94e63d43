/* The x86-64 half of the runtime: the gates, and the instructions that need no tracer.
 *
 * Translated code comes to a gate with the program's rcx and r11 in their scratch slots, the
 * program's pc in r11, and the place to resume in rcx. Nothing survives a stop on the runtime's
 * stack, because a vfork child shares it. */
#include "arch/window.h"
#include "vector_state.h"

#include <asm/unistd.h>

#define MAILBOX RUNTIME_VIEW(Mailbox, WINDOW_MAILBOX)
#define CPU (&RUNTIME_VIEW(const Facts, WINDOW_FACTS)->cpu)

__attribute__((used)) static void define_gates(void)
{
    /* clang-format off */
    __asm__(
        ".pushsection .gates, \"ax\"\n"
        "window:\n"
        ".macro gate number:vararg\n"
        "   .org (\\number) * %c[spacing]\n"
        ".endm\n"
        ".macro leave_by number\n"
        "   movl $\\number, window + %c[gate](%%rip)\n"
        "   jmp save\n"
        ".endm\n"
        ".macro each_register action\n"
        "   .set offset, %c[general]\n"
        "   .irp name, rax,rcx,rdx,rbx,rsp,rbp,rsi,rdi,r8,r9,r10,r11,r12,r13,r14,r15\n"
        "       \\action \\name\n"
        "       .set offset, offset + 8\n"
        "   .endr\n"
        ".endm\n"
        ".macro store name\n"
        "   mov %%\\name, window + offset(%%rip)\n"
        ".endm\n"
        ".macro load name\n"
        "   mov window + offset(%%rip), %%\\name\n"
        ".endm\n"

        /* A call has pushed one of our addresses; the program's must replace it. */
        "gate %c[jumped]\n"
        "   leave_by %c[jumped]\n"
        "gate %c[indirect]\n"
        "   mov window + %c[return_address](%%rip), %%rcx\n"
        "   mov %%rcx, (%%rsp)\n"
        "   leave_by %c[indirect]\n"
        "gate %c[returned]\n"
        "no_landing:\n"
        "   lea 8(%%rsp), %%rsp\n"
        "   leave_by %c[returned]\n"
        "gate %c[backward]\n"
        "   mov %%rcx, (%%rsp)\n"
        "   leave_by %c[backward]\n"
        "gate %c[loop]\n"
        "   leave_by %c[loop]\n"
        "gate %c[forward]\n"
        "   mov %%rcx, (%%rsp)\n"
        "   leave_by %c[forward]\n"
        ".set number, %c[plain]\n"
        ".rept %c[wake] - %c[plain]\n"
        "gate number\n"
        "   leave_by number\n"
        "   .set number, number + 1\n"
        ".endr\n"
        "gate %c[wake]\n"
        "   jmp wake\n"
        "gate %c[bare]\n"
        "   syscall\n"
        "   ud2\n"

        /* One copy serves every return, which keeps it in the processor's caches. It swaps the
         * return address for the landing's, and the landing swaps it back. */
        ".macro load_slot offset\n"
        "   movzwl %%r11w, %%ecx\n"
        "   lea (%%rcx, %%rcx), %%ecx\n"
        "   mov %%gs:%c[returns] + \\offset(, %%rcx, 8), %%rcx\n"
        ".endm\n"
        "gate %c[own]\n"
        "   mov %%rcx, window + %c[rcx](%%rip)\n"
        "   mov %%r11, window + %c[r11](%%rip)\n"
        "   mov (%%rsp), %%r11\n"
        "   load_slot 0\n"
        "   lea (%%rcx, %%r11), %%rcx\n"
        "   jrcxz 1f\n"
        "   jmp no_landing\n"
        "1: load_slot 8\n"
        "   mov %%rcx, (%%rsp)\n"
        "   mov window + %c[ticks](%%rip), %%rcx\n"
        "   lea -1(%%rcx), %%rcx\n"
        "   mov %%rcx, window + %c[ticks](%%rip)\n"
        "   jrcxz 2f\n"
        "   mov window + %c[rcx](%%rip), %%rcx\n"
        "   mov window + %c[r11](%%rip), %%r11\n"
        "   ret\n"
        "2: mov %%r11, (%%rsp)\n"
        "   lea 8(%%rsp), %%rsp\n"
        "   leave_by %c[spent]\n"
        "gate %c[own] + 4\n"

        "save:\n"
        "   mov %%r11, window + %c[pc](%%rip)\n"
        "   mov %%rcx, window + %c[resume](%%rip)\n"
        "   mov window + %c[rcx](%%rip), %%rcx\n"
        "   mov window + %c[r11](%%rip), %%r11\n"
        "   each_register store\n"
        "   lea window + %c[stack](%%rip), %%rsp\n"
        "   pushfq\n"
        "   popq window + %c[flags](%%rip)\n"
        "   cld\n"
        "   call runtime_enter\n"
        "   test %%al, %%al\n"
        "   jnz restore\n"
        "stop:\n"
        "   mov $%c[getppid], %%eax\n"
        "   mov $%c[cookie], %%edi\n"
        "   syscall\n"
        "wake:\n"
        "   lea window + %c[stack](%%rip), %%rsp\n"
        "   cld\n"
        "   call runtime_wake\n"
        "   test %%al, %%al\n"
        "   jz stop\n"
        "restore:\n"
        "   pushq window + %c[flags](%%rip)\n"
        "   popfq\n"
        "   each_register load\n"
        "   jmp *window + %c[resume](%%rip)\n"
        ".popsection\n"
        :
        : [spacing] "i"(GATE_SPACING), [stack] "i"(WINDOW_STACK_TOP),
          [getppid] "i"(__NR_getppid), [cookie] "i"(STOP_COOKIE),
          [returned] "i"(ENTRY_RETURN), [jumped] "i"(ENTRY_JUMP),
          [indirect] "i"(ENTRY_CALL_INDIRECT), [backward] "i"(ENTRY_CALL_BACKWARD),
          [forward] "i"(ENTRY_CALL_FORWARD), [plain] "i"(ENTRY_PLAIN), [loop] "i"(ENTRY_LOOP),
          [spent] "i"(GATE_TICKS_SPENT), [wake] "i"(GATE_WAKE),
          [bare] "i"(GATE_BARE_SYSCALL), [own] "i"(GATE_RETURN),
          [returns] "i"(WINDOW_RETURNS), [ticks] "i"(MAILBOX_FIELD(ticks_left)),
          [gate] "i"(MAILBOX_FIELD(gate)), [resume] "i"(MAILBOX_FIELD(resume)),
          [general] "i"(MAILBOX_FIELD(registers.general)), [pc] "i"(MAILBOX_FIELD(registers.pc)),
          [flags] "i"(MAILBOX_FIELD(registers.flags)),
          [rcx] "i"(MAILBOX_FIELD(scratch.rcx)), [r11] "i"(MAILBOX_FIELD(scratch.r11)),
          [return_address] "i"(MAILBOX_FIELD(scratch.return_address)));
    /* clang-format on */
}

long arch_runtime_syscall(const MailboxCall *call)
{
    register uint64_t fourth __asm__("r10") = call->arguments[3];
    register uint64_t fifth __asm__("r8") = call->arguments[4];
    register uint64_t sixth __asm__("r9") = call->arguments[5];
    long result = call->number;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(call->arguments[0]), "S"(call->arguments[1]), "d"(call->arguments[2]),
                       "r"(fourth), "r"(fifth), "r"(sixth)
                     : "rcx", "r11", "memory");
    return result;
}

void arch_runtime_save_vectors(void)
{
    __asm__ volatile("xsave64 %0" : "+m"(MAILBOX->registers.vector) : "a"(CPU->state_mask), "d"(0));
}

void arch_runtime_restore_vectors(void)
{
    __asm__ volatile("xrstor64 %0"
                     :
                     : "m"(MAILBOX->registers.vector), "a"(CPU->state_mask), "d"(0));
}

/* A return starts again, so that its ret still pairs with its call in the predictor. */
void arch_runtime_redispatch(EntryKind kind, uint32_t host)
{
    MAILBOX->resume = kind == ENTRY_RETURN ? GATE_ADDRESS(GATE_RETURN) : ARCH_WINDOW + host;
    if (kind == ENTRY_RETURN)
        MAILBOX->registers.general[RSP] -= sizeof(uint64_t);
    else
        MAILBOX->registers.general[R11] = MAILBOX->registers.pc;
}

static bool answer_cpuid(uint64_t *general)
{
    static const CpuidLeaf absent;
    const CpuidLeaf *found = &absent;
    for (const CpuidLeaf *leaf = CPU->leaves; leaf < CPU->leaves + CPU->leaf_count; leaf++)
        if (leaf->leaf == (uint32_t)general[RAX] &&
            (leaf->subleaf == CPUID_ANY_SUBLEAF || leaf->subleaf == (uint32_t)general[RCX])) {
            found = leaf;
            break;
        }
    general[RAX] = found->value[0];
    general[RBX] = found->value[1];
    general[RCX] = found->value[2];
    general[RDX] = found->value[3];
    return true;
}

static bool answer_pair(uint64_t *general, uint64_t value)
{
    general[RAX] = (uint32_t)value;
    general[RDX] = value >> 32;
    return true;
}

static void copy_state(uint8_t *to, unsigned start, unsigned end)
{
    __builtin_memcpy(to + start, MAILBOX->registers.vector + start, end - start);
}

static bool answer_save(uint8_t *to, uint32_t requested, bool with_header)
{
    if ((uintptr_t)to % (with_header ? 64 : 16))
        return false;
    arch_runtime_save_vectors();
    normalise_vector_state(MAILBOX->registers.vector, CPU);
    if (requested & COMPONENT_X87) {
        copy_state(to, 0, STATE_MXCSR);
        copy_state(to, STATE_X87_REGISTERS, STATE_XMM);
    }
    if (requested & (COMPONENT_SSE | COMPONENT_AVX))
        copy_state(to, STATE_MXCSR, STATE_X87_REGISTERS);
    if (requested & COMPONENT_SSE)
        copy_state(to, STATE_XMM, STATE_LEGACY_END);
    for (unsigned i = FIRST_EXTENDED_COMPONENT; i < COMPONENT_LIMIT; i++)
        if (requested >> i & 1)
            copy_state(to, CPU->components[i].offset,
                       CPU->components[i].offset + CPU->components[i].size);
    if (with_header)
        to[STATE_HEADER] = (uint8_t)((to[STATE_HEADER] & ~requested) |
                                     (MAILBOX->registers.vector[STATE_HEADER] & requested));
    return true;
}

/* False raises a general-protection fault, as the instruction itself would. */
bool arch_runtime_answer(void)
{
    enum { ENVIRONMENT_POINTERS = 12, ENVIRONMENT_POINTERS_SIZE = 14 };
    uint64_t *general = MAILBOX->registers.general;
    uint8_t *operand = (uint8_t *)MAILBOX->operand;
    switch (MAILBOX->scratch.question) {
    case ASK_CPUID:
        return answer_cpuid(general);
    case ASK_XGETBV:
        return (uint32_t)general[RCX] == 0 && answer_pair(general, CPU->state_mask);
    case ASK_RDTSCP:
        general[RCX] = MAILBOX->cpu_number;
        return answer_pair(general, runtime_now());
    case ASK_RDTSC:
        return answer_pair(general, runtime_now());
    case ASK_XSAVE:
        return answer_save(operand, (uint32_t)general[RAX] & CPU->state_mask, true);
    case ASK_FXSAVE:
        return answer_save(operand, COMPONENT_X87 | COMPONENT_SSE, false);
    default:
        __builtin_memset(operand + ENVIRONMENT_POINTERS, 0, ENVIRONMENT_POINTERS_SIZE);
        return true;
    }
}
