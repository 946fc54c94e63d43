/* The types and constants that arch/arch.h asks of AArch64. Freestanding. */
#ifndef ARCH_ISA_H
#define ARCH_ISA_H

#include "arch/linking/types.h"

#define ARCH_NAME "aarch64"
#define ARCH_ELF_MACHINE 183

/* With 48 address bits, the kernel puts executables at 0xaaaa'0000'0000 and libraries higher. */
#define ARCH_WINDOW 0x680000000000UL
#define ARCH_USER_LIMIT 0x1000000000000
#define ARCH_STACK_TOP 0x7ffd00000000
#define ARCH_HEAP_START 0x555556000000
#define ARCH_DISTANT_MAPPINGS_TOP 0x67f000000000
#define ARCH_CODE_START 0x2800000
#define ARCH_CODE_END 0x8000000 /* a branch reaches 128 MiB */

/* mov x8, #139; svc #0. Unwinders know a signal frame by these. */
#define ARCH_SIGNAL_RETURN "\x68\x11\x80\xd2\x01\x00\x00\xd4"

/* How HotSpot's interpreter goes on to the next bytecode: ldr x9, [x21, w9, uxtw #3]; br x9. */
#define ARCH_INTERPRETER_DISPATCH "\xa9\x5a\x69\xf8\x20\x01\x1f\xd6"

enum {
    ARCH_MAX_INSTRUCTION = 4,
    INSTRUCTION_ALIGNMENT = 4,
    ARCH_JUMP_SIZE = 4,
    ARCH_RED_ZONE = 0,
    ARCH_SIGNAL_RETURN_POPS = 0,
    ARCH_MMAP_TAKES_BLOCK = false,
    ARCH_MIN_SIGNAL_STACK = 5120,
    ARCH_MAX_SIGNAL_FRAME = 4720
};

enum {
    REGISTER_ARGUMENTS = 0,
    REGISTER_SYSCALL = 8,
    REGISTER_SENDER = 13,
    REGISTER_A = 16,
    REGISTER_B = 17,
    REGISTER_BASE = 18,
    REGISTER_BYTECODE = 22,
    REGISTER_JVM_THREAD = 28,
    REGISTER_FRAME = 29,
    REGISTER_LINK = 30,
    REGISTER_STACK = 31,
    KEPT_COUNT = 3,
    STEALS_REGISTERS = true,
    FRAMES_ARE_CHAINED = false,
    METHOD_SLOT = -5,
    DWARF_LINK = REGISTER_LINK,
    DWARF_REGISTERS = 32
};

/* Offsets in `vector`, which is the kernel's user_fpsimd_state. */
enum { VECTOR_STATUS = 512, VECTOR_CONTROL = 516, VECTOR_PADDING = 520, VECTOR_SIZE = 528 };

typedef struct {
    uint64_t general[32];
    uint64_t pc;
    uint64_t flags;
    uint8_t vector[VECTOR_SIZE];
    uint64_t tls;
    HiddenState hidden;
} Registers;

/* The runtime's one question, to which the destination register is added. */
enum { ASK_COUNTER = 32 };

static inline uint64_t link_register(const Registers *registers)
{
    return registers->general[REGISTER_LINK];
}

static inline long arch_syscall_number(const Registers *registers)
{
    return (int32_t)registers->general[REGISTER_SYSCALL];
}

static inline void arch_finish_syscall(Registers *registers, long result)
{
    registers->pc += 4;
    registers->general[0] = (uint64_t)result;
}

static inline void arch_set_thread_pointer(Registers *registers, uint64_t pointer)
{
    registers->tls = pointer;
}

static inline void arch_publish_code(const void *start, uint64_t size)
{
    __builtin___clear_cache((char *)start, (char *)start + size);
}

static inline uint64_t arch_fault_overshoot(uint64_t pc, int signal, uint64_t address)
{
    (void)pc, (void)signal, (void)address;
    return 0;
}

#include "arch/linking/accessors.h"

#endif
