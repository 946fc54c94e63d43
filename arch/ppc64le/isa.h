/* The types and constants that arch/arch.h asks of little-endian 64-bit POWER. Freestanding. */
#ifndef ARCH_ISA_H
#define ARCH_ISA_H

#include "arch/linking/types.h"

#define ARCH_NAME "ppc64le"
#define ARCH_ELF_MACHINE 21

/* The kernel puts executables just above 4 GiB, and libraries just below 128 TiB. */
#define ARCH_WINDOW 0x680000000000UL
#define ARCH_USER_LIMIT 0x800000000000
#define ARCH_STACK_TOP 0x7ffd00000000
#define ARCH_HEAP_START 0x555556000000
#define ARCH_DISTANT_MAPPINGS_TOP 0x67f000000000
#define ARCH_CODE_START 0xa00000
#define ARCH_CODE_END 0x2000000 /* a branch reaches 32 MiB */

/* addi r1, r1, 128; li r0, 172; sc. Unwinders know a signal frame by these, and libgcc's knows that
 * they are not on the stack by the -168 that comes 32 bytes after their start. */
#define ARCH_SIGNAL_RETURN                             \
    "\x80\x00\x21\x38\xac\x00\x00\x38\x02\x00\x00\x44" \
    "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"         \
    "\x58\xff\xff\xff\xff\xff\xff\xff"

/* How HotSpot's interpreter prepares to go on to the next bytecode: mtctr r24. */
#define ARCH_INTERPRETER_DISPATCH "\xa6\x03\x09\x7f"

enum {
    ARCH_MAX_INSTRUCTION = 4,
    INSTRUCTION_ALIGNMENT = 4,
    ARCH_JUMP_SIZE = 4,
    ARCH_RED_ZONE = 512,
    ARCH_SIGNAL_RETURN_POPS = 128,
    ARCH_MMAP_TAKES_BLOCK = false,
    ARCH_MIN_SIGNAL_STACK = 2048,
    ARCH_MAX_SIGNAL_FRAME = 2048
};

enum {
    REGISTER_SYSCALL = 0,
    REGISTER_STACK = 1,
    REGISTER_ARGUMENTS = 3,
    REGISTER_ENTRY = 12, /* a function finds its table of addresses from its own address here */
    REGISTER_THREAD = 13,
    REGISTER_BYTECODE = 14,
    REGISTER_JVM_THREAD = 16,
    REGISTER_A = 20,
    REGISTER_B = 21,
    REGISTER_CONDITION = 22, /* holds cr7 while that is borrowed */
    REGISTER_BASE = 23,
    REGISTER_SENDER = 21,
    REGISTER_FRAME = 31,
    KEPT_COUNT = 4,
    STEALS_REGISTERS = true,
    FRAMES_ARE_CHAINED = true,
    METHOD_SLOT = -13,
    DWARF_LINK = 65,
    DWARF_REGISTERS = 66
};

/* Offsets in `vector`: the kernel's sets for VMX, for floating point, and for the rest of VSX. */
enum {
    VECTOR_VSCR = 512,
    VECTOR_VRSAVE = 528,
    VECTOR_FLOATS = 544,
    VECTOR_FPSCR = 800,
    VECTOR_LOW_HALVES = 808,
    VECTOR_SIZE = 1064
};

typedef struct {
    uint64_t general[32];
    uint64_t pc;
    uint64_t flags; /* the condition register */
    uint64_t link;
    uint64_t count;
    uint64_t xer;
    uint64_t tls; /* unused */
    uint8_t vector[VECTOR_SIZE];
    HiddenState hidden;
} Registers;

/* The runtime's questions, to which the destination register is added. */
enum { ASK_TIME_BASE = 32, ASK_TIME_BASE_UPPER = 64 };

#define CALL_FAILED 0x10000000 /* cr0's summary overflow */

static inline uint64_t link_register(const Registers *registers)
{
    return registers->link;
}

static inline long arch_syscall_number(const Registers *registers)
{
    return (int32_t)registers->general[REGISTER_SYSCALL];
}

static inline void arch_finish_syscall(Registers *registers, long result)
{
    bool failed = result < 0 && result > -4096;
    registers->pc += 4;
    registers->general[REGISTER_ARGUMENTS] = (uint64_t)(failed ? -result : result);
    registers->flags = (registers->flags & ~(uint64_t)CALL_FAILED) | (failed ? CALL_FAILED : 0);
}

static inline void arch_set_thread_pointer(Registers *registers, uint64_t pointer)
{
    registers->general[REGISTER_THREAD] = pointer;
}

/* POWER8 and later snoop their instruction caches, so one icbi serves for any range. */
static inline void arch_publish_code(const void *start, uint64_t size)
{
    (void)size;
    __asm__ volatile("sync\n icbi 0, %0\n sync\n isync" : : "r"(start) : "memory");
}

static inline uint64_t arch_fault_overshoot(uint64_t pc, int signal, uint64_t address)
{
    (void)pc, (void)signal, (void)address;
    return 0;
}

#include "arch/linking/accessors.h"

#endif
