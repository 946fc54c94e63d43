/* The types and constants that arch/arch.h asks of z/Architecture. Freestanding. */
#ifndef ARCH_ISA_H
#define ARCH_ISA_H

#include "arch/linking/types.h"

#define ARCH_NAME "s390x"
#define ARCH_ELF_MACHINE 22

/* A process starts with 4 TiB. The kernel puts executables at 0x2aa'0000'0000, libraries higher. */
#define ARCH_WINDOW 0x28000000000UL
#define ARCH_USER_LIMIT 0x40000000000
#define ARCH_STACK_TOP 0x3fd00000000
#define ARCH_HEAP_START 0x2aa00000000
#define ARCH_DISTANT_MAPPINGS_TOP 0x27000000000
#define ARCH_CODE_START 0x6000000
#define ARCH_CODE_END 0x10000000

/* svc 173. Unwinders know a signal frame by it. */
#define ARCH_SIGNAL_RETURN "\x0a\xad"

/* How HotSpot's interpreter goes on to the next bytecode: lg %r1, 0(%r14, %r1); br %r1. */
#define ARCH_INTERPRETER_DISPATCH "\xe3\x1e\x10\x00\x00\x04\x07\xf1"

enum {
    ARCH_MAX_INSTRUCTION = 6,
    INSTRUCTION_ALIGNMENT = 2,
    ARCH_JUMP_SIZE = 6,
    ARCH_RED_ZONE = 0,
    ARCH_SIGNAL_RETURN_POPS = 0,
    ARCH_MMAP_TAKES_BLOCK = true,
    ARCH_MIN_SIGNAL_STACK = 2048,
    ARCH_MAX_SIGNAL_FRAME = 1344
};

enum {
    REGISTER_SYSCALL = 1,
    REGISTER_A = 1,
    REGISTER_B = 2,
    REGISTER_ARGUMENTS = 2,
    REGISTER_JVM_THREAD = 8,
    REGISTER_SENDER = 10,
    REGISTER_FRAME = 11,
    REGISTER_BYTECODE = 13,
    REGISTER_LINK = 14,
    REGISTER_STACK = 15,
    KEPT_COUNT = 2,
    STEALS_REGISTERS = false,
    FRAMES_ARE_CHAINED = true,
    METHOD_SLOT = -13,
    DWARF_LINK = REGISTER_LINK,
    DWARF_REGISTERS = 16
};

/* Offsets in `vector`: the kernel's sets for floating point, which starts with its control word,
 * for the rest of the first 16 vectors, and for the other 16. */
enum { VECTOR_FLOATS = 8, VECTOR_LOW_HALVES = 136, VECTOR_HIGH = 264, VECTOR_SIZE = 520 };

enum { CONDITION_SHIFT = 4, PROGRAM_FLAGS = 0x3f };

typedef struct {
    uint64_t general[16];
    uint32_t access[16];
    uint64_t pc;
    uint64_t flags; /* the condition code and the program mask */
    uint64_t tls;   /* unused */
    uint8_t vector[VECTOR_SIZE];
    HiddenState hidden;
} Registers;

/* The runtime's questions. ecag's has its register added. */
enum { ASK_STCK = 1, ASK_STCKE, ASK_STFLE, ASK_EXECUTE, ASK_ECAG = 16 };

/* The words of CpuModel that hold the facility list. */
enum { FIRST_FACILITY_WORD = 2, FACILITY_WORDS = FEATURE_WORDS - FIRST_FACILITY_WORD };

/* Where the target of an execute is copied to, since the program's own code is not executable. */
#define WINDOW_EXECUTED (WINDOW_PAD + 8)

static inline uint64_t link_register(const Registers *registers)
{
    return registers->general[REGISTER_LINK];
}

/* The question is svc's own number, plus one. */
static inline long arch_syscall_number(const Registers *registers)
{
    return registers->hidden.question > 1 ? (long)registers->hidden.question - 1
                                          : (int32_t)registers->general[REGISTER_SYSCALL];
}

static inline void arch_finish_syscall(Registers *registers, long result)
{
    registers->pc += 2;
    registers->general[REGISTER_ARGUMENTS] = (uint64_t)result;
}

static inline void arch_set_thread_pointer(Registers *registers, uint64_t pointer)
{
    registers->access[0] = (uint32_t)(pointer >> 32);
    registers->access[1] = (uint32_t)pointer;
}

/* The processor needs nothing. But QEMU 7.2 notices only the first byte that an mvc writes over
 * code, so each word is stored again. */
static inline void arch_publish_code(const void *start, uint64_t size)
{
    for (volatile uint64_t *word = (uint64_t *)((uintptr_t)start & ~(uintptr_t)7);
         (uintptr_t)word < (uintptr_t)start + size; word++)
        *word = *word;
}

/* Only a fault of memory leaves the pc at its instruction. The others give that as their address.
 */
static inline uint64_t arch_fault_overshoot(uint64_t pc, int signal, uint64_t address)
{
    enum { BUS_ERROR = 7, SEGMENTATION_FAULT = 11 };
    bool is_of_memory = signal == BUS_ERROR || signal == SEGMENTATION_FAULT;
    return !is_of_memory && pc - address <= ARCH_MAX_INSTRUCTION ? pc - address : 0;
}

#include "arch/linking/accessors.h"

#endif
