/* The z/Architecture part of the runtime: the gates, and the instructions that need no tracer.
 * Operands have no %c here, which on this ISA would print a byte with a sign. */
#include "arch/linking/gates.h"

__attribute__((used)) static void define_gates(void)
{
    /* clang-format off */
    __asm__(
        GATES("stgrl %%r1, window + %[mailbox] + %[pc]\n lghi %%r1, number\n j save\n",
              "j wake\n",
              "svc 0\n .short 0\n")
        ".macro call function\n"
        "   larl %%r15, window + %[stack] - 160\n"
        "   brasl %%r14, \\function\n"
        "   tmll %%r2, 1\n"
        ".endm\n"

        "save:\n"
        "   strl %%r1, window + %[mailbox] + %[gate]\n"
        "   larl %%r1, window + %[mailbox]\n"
        "   stg %%r2, %[resume](%%r1)\n"
        "   stmg %%r0, %%r15, %[general](%%r1)\n"
        "   stam %%a0, %%a15, %[access](%%r1)\n"
        "   ipm %%r2\n"
        "   srl %%r2, 24\n"
        "   llgcr %%r2, %%r2\n"
        "   stg %%r2, %[flags](%%r1)\n"
        "   call gates_enter\n"
        "   jnz restore\n"
        "stop:\n"
        "   llilf %%r2, %[cookie]\n"
        "   svc %[getppid]\n"
        "wake:\n"
        "   call gates_wake\n"
        "   jz stop\n"
        "restore:\n" /* by a brcl in the pad */
        "   larl %%r1, window + %[mailbox]\n"
        "   larl %%r3, window + %[pad]\n"
        "   lg %%r2, %[resume](%%r1)\n"
        "   sgr %%r2, %%r3\n"
        "   srag %%r2, %%r2, 1\n"
        "   iihl %%r2, 0xc0f4\n"
        "   sllg %%r2, %%r2, 16\n"
        "   stg %%r2, 0(%%r3)\n"
        "   lg %%r2, %[flags](%%r1)\n"
        "   sll %%r2, 24\n"
        "   spm %%r2\n"
        "   lam %%a0, %%a15, %[access](%%r1)\n"
        "   lmg %%r0, %%r15, %[general](%%r1)\n"
        "   exrl 0, window + %[pad]\n"
        ".popsection\n"
        :
        : GATE_OPERANDS, [access] "i"(IN_MAILBOX(registers.access)), [pad] "i"(WINDOW_PAD));
    /* clang-format on */
}

long arch_runtime_syscall(const MailboxCall *call)
{
    register long number __asm__("r1") = call->number;
    register uint64_t first __asm__("r2") =
        call->number == __NR_mmap ? (uint64_t)call->arguments : call->arguments[0];
    __asm__ volatile("lmg %%r3, %%r7, 8(%2)\n svc 0"
                     : "+d"(first)
                     : "d"(number), "a"(call->arguments)
                     : "r3", "r4", "r5", "r6", "r7", "memory");
    return (long)first;
}

/* A floating-point register is the first half of one of the first 16 vectors. */
/* clang-format off */
#define MOVE_VECTORS(control, element, multiple)                                   \
    __asm__ volatile(                                                              \
        ".machine push\n .machine z13\n" control " 0(%0)\n"                        \
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"                          \
            element " \\n, %1 + 8 * \\n(%0), 0\n"                                 \
            element " \\n, %2 + 8 * \\n(%0), 1\n"                                 \
        ".endr\n"                                                                  \
        multiple " 16, 31, %3(%0)\n .machine pop"                                 \
        :                                                                          \
        : "a"(MAILBOX->registers.vector), "i"(VECTOR_FLOATS), "i"(VECTOR_LOW_HALVES), \
          "i"(VECTOR_HIGH)                                                         \
        : "memory")
/* clang-format on */

void arch_runtime_save_vectors(void)
{
    MOVE_VECTORS("stfpc", "vsteg", "vstm");
}

void arch_runtime_restore_vectors(void)
{
    MOVE_VECTORS("lfpc", "vleg", "vlm");
}

static bool set_condition(uint64_t code)
{
    Registers *registers = &MAILBOX->registers;
    registers->flags = registers->flags % (1 << CONDITION_SHIFT) | code << CONDITION_SHIFT;
    return true;
}

/* Microseconds since 1900, with 12 bits of fraction. */
static uint64_t time_of_day(void)
{
    const uint64_t before_1970 = 2208988800000000;
    uint64_t now = runtime_now() + MAILBOX->realtime_offset;
    return (now / 1000 + before_1970) * 4096 + now % 1000 * 4096 / 1000;
}

static bool store_facilities(uint64_t *list)
{
    const CpuModel *cpu = &RUNTIME_VIEW(const Facts, WINDOW_FACTS)->cpu;
    uint64_t *count = &MAILBOX->registers.general[0];
    unsigned room = (uint8_t)*count + 1U;
    for (unsigned i = 0; i < room && i < FACILITY_WORDS; i++)
        list[i] = cpu->features[FIRST_FACILITY_WORD + i];
    *count = (*count & ~(uint64_t)0xff) | (FACILITY_WORDS - 1);
    return set_condition(room < FACILITY_WORDS ? 3 : 0);
}

/* One private level of 128 KiB, with lines of 256 bytes and 8 ways. */
static uint64_t cache_attribute(uint64_t request)
{
    static const uint64_t attributes[] = {(uint64_t)4 << 56, 256, 128 << 10, 8};
    return request % 256 / 16 < 4 ? attributes[request % 256 / 16] : UINT64_MAX;
}

/* Only what can neither branch, nor refer to its own address, nor need an answer. */
static bool copy_executed(const uint8_t *target)
{
    static const uint8_t ranges[][2] = {{0x10, 0x43}, {0x48, 0x4c}, {0x4e, 0x7f}, {0x88, 0x9b},
                                        {0xba, 0xbf}, {0xe1, 0xe2}, {0xe7, 0xea}, {0xf0, 0xfd}};
    unsigned length = *target < 0x40 ? 2 : *target < 0xc0 ? 4 : 6;
    for (unsigned i = 0; i < length; i++)
        RUNTIME_VIEW(uint8_t, WINDOW_EXECUTED)[i] = target[i];
    for (unsigned i = 0; i < sizeof ranges / sizeof *ranges; i++)
        if (*target >= ranges[i][0] && *target <= ranges[i][1])
            return true;
    return false;
}

bool arch_runtime_answer(void)
{
    uint64_t *operand = (uint64_t *)MAILBOX->operand;
    switch (MAILBOX->scratch.question) {
    case ASK_STCK:
        operand[0] = time_of_day();
        return set_condition(0);
    case ASK_STCKE: /* the same, after a byte for the epoch */
        operand[0] = time_of_day() >> 8;
        operand[1] = time_of_day() << 56;
        return set_condition(0);
    case ASK_STFLE:
        return store_facilities(operand);
    case ASK_EXECUTE:
        return copy_executed((const uint8_t *)operand);
    default:
        MAILBOX->registers.general[MAILBOX->scratch.question % ASK_ECAG] =
            cache_attribute(MAILBOX->operand);
        return true;
    }
}
