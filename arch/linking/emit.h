/* What each assemble.h builds on. */
#ifndef ARCH_LINKING_EMIT_H
#define ARCH_LINKING_EMIT_H

#include "arch/common/emit.h"
#include "arch/linking/port.h"

#define HOME(reg) (MAILBOX_FIELD(scratch.homes) + ((reg)-REGISTER_A) * sizeof(uint64_t))

/* Mark.borrowed: this bit, and in each of the next two bytes a register's number plus one. */
enum { MARK_BORROWED = 1, MARK_SPARE_SHIFT = 8, MARK_BIASED_SHIFT = 16 };

static inline bool is_kept(unsigned reg)
{
    return reg - REGISTER_A < KEPT_COUNT;
}

/* How far an address is from the next instruction to be emitted. */
static inline int64_t distance_to(const Emitter *emitter, uint64_t address)
{
    return (int64_t)(address - (ARCH_WINDOW + here(emitter)));
}

static inline bool fits(int64_t value, unsigned bits)
{
    return signed_field((uint64_t)value, 0, bits) == value;
}

static inline uint32_t dispatch_table(EntryKind kind)
{
    return kind == ENTRY_RETURN ? WINDOW_RETURNS
                                : WINDOW_DISPATCH + kind * DISPATCH_SLOTS * sizeof(uint64_t);
}

/* Gives a short branch its destination. Both are offsets in the emitter. Each assemble.h has it. */
static inline void aim(Emitter *emitter, uint32_t branch, uint32_t destination);

static inline void land(Emitter *emitter, uint32_t branch)
{
    aim(emitter, branch, emitter->size);
}

/* operands.c. All but the first and the last expect A and B to be borrowed. */

/* Gives one of the program's registers a value. */
void set_register(Emitter *emitter, unsigned reg, uint64_t value);

/* Returns a register with the program's value of `reg`: itself, or `temporary`. */
unsigned value_in(Emitter *emitter, unsigned reg, unsigned temporary);
void address_to_a(Emitter *emitter, const Operand *operand);

/* Neither comes back with anything borrowed. */
void leave(Emitter *emitter, unsigned gate, uint64_t pc);
void visit_gate(Emitter *emitter, unsigned gate, uint64_t pc);
void save_constant(Emitter *emitter, uint32_t value, uint32_t slot, size_t size);

/* The instruction's own bits, with nothing borrowed. */
void emit_copy(Emitter *emitter, const Instruction *instruction, bool guarded);

#endif
