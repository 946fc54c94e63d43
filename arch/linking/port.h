/* What the shared code asks of each ISA, besides its assemble.h. */
#ifndef ARCH_LINKING_PORT_H
#define ARCH_LINKING_PORT_H

#include "arch/common/banks.h"
#include "arch/debug.h"

/* decode.c */

size_t instruction_length(uint8_t first_byte);

/* Fills in `detail`, and the target of a direct transfer. */
void classify(const uint8_t *bytes, Instruction *instruction);

static inline uint32_t field(uint64_t bits, unsigned lowest, unsigned width)
{
    return (uint32_t)(bits >> lowest & (((uint64_t)1 << width) - 1));
}

static inline int64_t signed_field(uint64_t bits, unsigned lowest, unsigned width)
{
    return (int64_t)(bits << (64 - lowest - width)) >> (64 - width);
}

static inline Operand *add_operand(ArchInstruction *detail, unsigned base, int64_t displacement,
                                   unsigned size, unsigned touches)
{
    Operand *operand = &detail->operands[detail->operand_count++];
    *operand = (Operand){.displacement = displacement,
                         .size = (uint16_t)size,
                         .base = (uint8_t)base,
                         .index = NO_REGISTER,
                         .touches = (uint8_t)touches};
    return operand;
}

/* For an access to the aligned block that holds the address. */
static inline Operand *add_block_operand(ArchInstruction *detail, unsigned base, unsigned size,
                                         unsigned touches)
{
    Operand *operand = add_operand(detail, base, 1 - (int64_t)size, 2 * size - 1, touches);
    operand->is_vague = true;
    return operand;
}

static inline void set_constant(ArchInstruction *detail, unsigned reg, uint64_t value)
{
    detail->treatment = TREAT_CONSTANT;
    detail->reg = (uint8_t)reg;
    detail->constant = value;
}

/* rewrite.c: the parts of a translation that depend on the instruction's encoding. */

/* Returns a branch, for `land`, that is taken if the instruction's own is not. */
uint32_t skip_unless_taken(Emitter *emitter, const Instruction *instruction);

/* Borrows, and loads an indirect transfer's target into A. */
void put_target(Emitter *emitter, const Instruction *instruction);

/* Sets the link register, without changing A. */
void put_link(Emitter *emitter, const Instruction *instruction, bool is_borrowed);

/* Reports whether a store-conditional was made. */
void put_outcome(Emitter *emitter, const Instruction *instruction, bool stored);
void emit_own(Emitter *emitter, const Instruction *instruction);

/* cpu.c */

/* By bit. A feature with no name is hidden, so a new one stays so until it is known to be safe. */
extern const char *const feature_names[FEATURE_WORDS][64];

/* Adds the ISA's own words to the host's, and fails if it lacks what Reprise needs. */
void probe_own_features(CpuModel *host);

/* registers.c */

/* A part of Registers that has the layout of one of the kernel's register sets. */
typedef struct {
    uint32_t type; /* NT_*; 0 ends the list */
    uint32_t offset;
    uint32_t size;
} RegisterSet;

#define REGISTER_SET(type, offset, size)                   \
    {                                                      \
        type, offsetof(Registers, vector) + (offset), size \
    }

extern const RegisterSet register_sets[];

void registers_from_kernel(Registers *registers, const elf_gregset_t general);

/* For gdb. A bank's source is the register file, or what the kernel makes of it. */
typedef struct {
    const char *architecture;
    const char *family;
    const Feature *features;
    size_t feature_count;
} TargetDescription;

#define AT(field) 0, offsetof(Registers, field)
#define AT_KERNEL(offset) 1, (offset)

extern const TargetDescription target_description;

/* syscalls.c, of a stopped process */

void forget_call_in_progress(pid_t pid);
void load_call(pid_t pid, Registers *registers, const MailboxCall *call);
long result_of_call(pid_t pid, const Registers *registers);

/* Which arguments of clone the members of CloneArguments are. */
extern const uint8_t clone_order[5];

/* A system-call instruction and an invalid one. */
extern const uint8_t planted_syscall[sizeof(long)];

/* Shared */

/* Field by field, because the padding reaches the program. */
void copy_alternate_stack(stack_t *to, const stack_t *from);

#endif
