/* What aarch64, ppc64le and s390x share: a call leaves its return address in a register, and every
 * operand is a base, an index and a displacement. One translator serves all three, through the few
 * instructions that each assemble.h supplies. Freestanding.
 *
 * Translated code works in two registers, A and B. They and their neighbours are "kept": each has a
 * home in the mailbox for the program's value. Where a store needs a base register, the kept ones
 * are stolen for good, and are fetched for the few instructions that mention them. On s390x they
 * are only borrowed, for the length of a sequence. */
#ifndef ARCH_LINKING_TYPES_H
#define ARCH_LINKING_TYPES_H

#include <stdbool.h>
#include <stdint.h>

enum { NO_REGISTER = 0xff, MAX_KEPT = 4, MAX_OPERANDS = 2, FEATURE_WORDS = 5 };
enum { ARCH_MAX_TRANSLATION = 768, ARCH_RETURN_POPS = 0, ARCH_GDB_STEPS_PAST_WATCH = true };
#define ARCH_MAP_LOW 0

/* With no register of our own to jump through, translated code is resumed by a jump that the
 * runtime writes here, below its stack. */
#define WINDOW_PAD (WINDOW_STACK_TOP - 0x10000)
enum { PAD_SIZE = 4096 };

typedef enum {
    TREAT_COPY,
    TREAT_DROP,
    TREAT_CONSTANT, /* sets `reg` */
    TREAT_DIRECT,
    TREAT_INDIRECT,
    TREAT_RETURN,
    TREAT_SYSCALL,
    TREAT_PAUSE,
    TREAT_EMULATE,
    TREAT_ANSWER, /* `constant` is the question for the runtime */
    TREAT_RESERVE,
    TREAT_STORE_CONDITIONAL, /* `bits` is the plain store */
    TREAT_INVALID,
    TREAT_OWN /* and above: the ISA's business */
} Treatment;

typedef enum { INDEX_WHOLE, INDEX_UNSIGNED_WORD, INDEX_SIGNED_WORD } IndexWidth;

typedef struct {
    int64_t displacement;
    uint16_t size; /* 0 if it could be anywhere */
    uint8_t base;
    uint8_t index;
    uint8_t index_width;
    uint8_t index_shift;
    uint8_t touches;
    bool is_vague; /* it may touch any part of this, or none */
} Operand;

typedef struct {
    uint64_t bits;
    uint64_t constant;
    uint32_t mentions; /* a bit for each general register that it might use */
    uint8_t treatment;
    uint8_t reg;
    uint8_t movable; /* a register that serves only to address the first operand */
    bool is_conditional;
    bool links;
    uint8_t operand_count;
    Operand operands[MAX_OPERANDS];
} ArchInstruction;

typedef struct {
    uint64_t homes[MAX_KEPT];
    uint64_t spare;
    uint64_t bias; /* of a guarded store's address */
    uint64_t target;
    uint64_t reservation;
    uint64_t question;
} ArchScratch;

/* The end of each ISA's Registers: state that the program cannot read. */
typedef struct {
    uint64_t reservation; /* the address of the last load-linked, or 0 */
    uint64_t question;    /* from the instruction that last left through a gate */
} HiddenState;

/* AT_HWCAP, AT_HWCAP2, and any words of the ISA's own. */
typedef struct {
    uint64_t features[FEATURE_WORDS];
} CpuModel;

static inline uint16_t arch_dispatch_index(uint64_t pc)
{
    return (uint16_t)(pc >> 2);
}

static inline uint16_t arch_store_filter_index(uint64_t address)
{
    return (uint16_t)(address >> 16);
}

/* A jump always succeeds; it is the fetch that faults. */
static inline bool arch_can_jump_to(uint64_t pc)
{
    (void)pc;
    return true;
}

#endif
