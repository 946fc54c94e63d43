/* The types and constants that arch/arch.h asks of x86-64. Freestanding: the runtime uses it too.
 */
#ifndef ARCH_ISA_H
#define ARCH_ISA_H

#include <stdbool.h>
#include <stdint.h>

#define ARCH_NAME "x86_64"
#define ARCH_ELF_MACHINE 62

/* The kernel never picks an address near the window: it puts executables below 0x6555'5555'5000
 * and libraries above 0x7000'0000'0000, whatever its randomisation. The cache shares its upper
 * 32 address bits with the 2 GiB below it, where the program's code is mapped. */
#define ARCH_WINDOW 0x680080000000UL
#define ARCH_USER_LIMIT 0x7ffffffff000
#define ARCH_STACK_TOP 0x7ffd00000000
#define ARCH_HEAP_START 0x555556000000
#define ARCH_DISTANT_MAPPINGS_TOP 0x67f000000000
#define ARCH_MAP_LOW 0x40 /* MAP_32BIT */
#define ARCH_CODE_START 0x6000000
#define ARCH_CODE_END 0x10000000
#define ARCH_SIGNAL_RETURN "" /* the C library has its own */

enum {
    ARCH_MAX_INSTRUCTION = 15,
    ARCH_MAX_TRANSLATION = 384, /* of one instruction: two access checks and an indirect call */
    ARCH_JUMP_SIZE = 5,
    ARCH_RED_ZONE = 128,
    ARCH_RETURN_POPS = 8,
    ARCH_SIGNAL_RETURN_POPS = 0,
    ARCH_MMAP_TAKES_BLOCK = false,
    ARCH_GDB_STEPS_PAST_WATCH = false,
    ARCH_MIN_SIGNAL_STACK = 2048,
    ARCH_VECTOR_STATE_SIZE = 2688, /* Intel's XSAVE layout up to AVX-512; AMD's is smaller */
    ARCH_MAX_SIGNAL_FRAME = 3328,
    ARCH_MAX_CPUID_LEAVES = 64
};

enum { ARCH_CODE_SELECTOR = 0x33, ARCH_STACK_SELECTOR = 0x2b };

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15 };

typedef struct {
    uint64_t general[16];
    uint64_t pc;
    uint64_t flags;
    uint64_t tls;
    uint64_t padding[5]; /* XSAVE needs 64-byte alignment */
    uint8_t vector[ARCH_VECTOR_STATE_SIZE];
} Registers;

/* Translated code borrows rcx, which jrcxz can test without touching the flags, and r11. */
typedef struct {
    uint64_t rcx;
    uint64_t r11;
    uint64_t spare;
    uint64_t return_address;
    uint32_t question;
} ArchScratch;

/* Instructions that the runtime answers. */
enum { ASK_CPUID, ASK_XGETBV, ASK_RDTSC, ASK_RDTSCP, ASK_XSAVE, ASK_FXSAVE, ASK_SCRUB_X87 };

typedef struct {
    uint32_t leaf;
    uint32_t subleaf;
    uint32_t value[4]; /* eax, ebx, ecx, edx */
} CpuidLeaf;

#define CPUID_ANY_SUBLEAF UINT32_MAX

typedef struct {
    uint32_t state_mask; /* XCR0 */
    uint32_t state_size;
    struct {
        uint32_t offset;
        uint32_t size;
    } components[8];
    uint32_t leaf_count;
    CpuidLeaf leaves[ARCH_MAX_CPUID_LEAVES];
} CpuModel;

typedef struct {
    uint8_t bytes[ARCH_MAX_INSTRUCTION];
    uint8_t treatment;
    uint8_t opcode_offset; /* past the legacy and REX prefixes */
    uint8_t modrm_offset;
    uint8_t rip_displacement_offset; /* 0 if there is no RIP-relative operand */
} ArchInstruction;

static inline uint64_t arch_stack_pointer(const Registers *registers)
{
    return registers->general[RSP];
}

static inline long arch_syscall_number(const Registers *registers)
{
    return (int32_t)registers->general[RAX];
}

static inline uint64_t arch_syscall_argument(const Registers *registers, unsigned index)
{
    static const uint8_t order[] = {RDI, RSI, RDX, R10, R8, R9};
    return registers->general[order[index]];
}

/* Where HotSpot's interpreter keeps the address of the current bytecode. */
static inline uint64_t arch_bytecode_pointer(const Registers *registers)
{
    return registers->general[R13];
}

/* In the runtime, between two bytecodes: the method, which the interpreter's frame holds. */
static inline uint64_t arch_interpreted_method(const Registers *registers)
{
    return ((const uint64_t *)registers->general[RBP])[-3];
}

/* And where it and compiled code keep the current thread's record. */
static inline uint64_t arch_jvm_thread_pointer(const Registers *registers)
{
    return registers->general[R15];
}

/* How that interpreter goes on to the next bytecode: jmp [r10 + rbx * 8]. */
#define ARCH_INTERPRETER_DISPATCH "\x41\xff\x24\xda"

/* Completes the system call that pc points at. */
static inline void arch_finish_syscall(Registers *registers, long result)
{
    registers->pc += 2;
    registers->general[RAX] = (uint64_t)result;
    registers->general[RCX] = registers->pc;
    registers->general[R11] = registers->flags;
}

static inline void arch_set_thread_pointer(Registers *registers, uint64_t pointer)
{
    registers->tls = pointer;
}

static inline void arch_drop_reservation(Registers *registers)
{
    (void)registers;
}

static inline void arch_publish_code(const void *start, uint64_t size)
{
    (void)start, (void)size;
}

static inline uint64_t arch_fault_overshoot(uint64_t pc, int signal, uint64_t address)
{
    (void)pc, (void)signal, (void)address;
    return 0;
}

/* The targets of jumps and calls are aligned, and need mixing. */
static inline uint16_t arch_dispatch_index(uint64_t pc)
{
    uint32_t mixed = 0;
    __asm__("crc32l %1, %0" : "+r"(mixed) : "r"((uint32_t)pc));
    return (uint16_t)mixed;
}

/* Bits 16 to 31, in the order that a flag-preserving bswap leaves them. */
static inline uint16_t arch_store_filter_index(uint64_t address)
{
    return (uint16_t)__builtin_bswap32((uint32_t)address);
}

static inline bool arch_can_jump_to(uint64_t pc)
{
    return (int64_t)(pc << 16) >> 16 == (int64_t)pc;
}

#endif
