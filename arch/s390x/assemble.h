/* The handful of z/Architecture instructions that translations are made of. None changes the
 * condition code. An instruction's bits are held as if it were six bytes long. */
#ifndef ARCH_ASSEMBLE_H
#define ARCH_ASSEMBLE_H

#include "arch/linking/emit.h"

#define NO_OPERATION 0x070700000000

enum { TREAT_RELATIVE = TREAT_OWN, TREAT_EXECUTE, TREAT_UNTIL_DONE };

/* For a branch, and for execute: the operand, not counted as an access, that gives the target. */
enum { TARGET_OPERAND = MAX_OPERANDS - 1 };

/* A conditional branch's `bits` are a relative one, with no distance. Its `constant` says which. */
enum { TAKEN_ALIKE, TAKEN_OTHERWISE };

enum { ALWAYS = 15 };

/* Counting from the instruction's start. */
static inline unsigned nibble(uint64_t bits, unsigned index)
{
    return field(bits, 44 - 4 * index, 4);
}

static inline void put_bits(Emitter *emitter, uint64_t bits, size_t length)
{
    for (size_t i = 0; i < length; i++)
        emitter->bytes[emitter->size++] = (uint8_t)(bits >> (40 - 8 * i));
}

/* The formats RI and RIL, whose opcodes have 12 bits. */
static inline uint64_t immediate_form(uint64_t opcode, uint64_t reg, uint32_t value)
{
    return opcode >> 4 << 40 | reg << 36 | (opcode & 15) << 32 | value;
}

static inline void put_half(Emitter *emitter, unsigned opcode, unsigned reg, uint64_t value)
{
    put_bits(emitter, immediate_form(opcode, reg, (uint32_t)value << 16), 4);
}

static inline void put_word(Emitter *emitter, unsigned opcode, unsigned reg, uint64_t value)
{
    put_bits(emitter, immediate_form(opcode, reg, (uint32_t)value), 6);
}

static inline void put_relative(Emitter *emitter, unsigned opcode, unsigned reg, uint64_t address)
{
    put_word(emitter, opcode, reg, (uint64_t)(distance_to(emitter, address) / 2));
}

/* The formats RXY and RSY. */
static inline void put_long(Emitter *emitter, uint64_t opcode, uint64_t first, uint64_t second,
                            uint64_t base, uint64_t displacement)
{
    put_bits(emitter,
             opcode >> 8 << 40 | first << 36 | second << 32 | base << 28 |
                 (displacement & 0xfff) << 16 | (displacement >> 12 & 0xff) << 8 | (opcode & 0xff),
             6);
}

static inline void put_save(Emitter *emitter, unsigned reg, uint32_t slot, size_t size)
{
    put_relative(emitter, size == sizeof(uint64_t) ? 0xc4b : 0xc4f, reg, /* stgrl, strl */
                 ARCH_WINDOW + slot);
}

static inline void put_load(Emitter *emitter, unsigned reg, uint32_t slot)
{
    put_relative(emitter, 0xc48, reg, ARCH_WINDOW + slot); /* lgrl */
}

static inline void put_slot_access(Emitter *emitter, unsigned reg, unsigned base, uint32_t slot,
                                   unsigned touches)
{
    (void)base;
    if (touches == TOUCH_READ)
        put_load(emitter, reg, slot);
    else
        put_save(emitter, reg, slot, sizeof(uint64_t));
}

static inline void put_borrow(Emitter *emitter)
{
    put_save(emitter, REGISTER_A, HOME(REGISTER_A), sizeof(uint64_t));
    put_save(emitter, REGISTER_B, HOME(REGISTER_B), sizeof(uint64_t));
}

static inline void put_give_back(Emitter *emitter)
{
    put_load(emitter, REGISTER_A, HOME(REGISTER_A));
    put_load(emitter, REGISTER_B, HOME(REGISTER_B));
}

static inline void put_two_registers(Emitter *emitter, uint64_t opcode, unsigned to, unsigned from)
{
    put_bits(emitter, opcode << 32 | to << 20 | from << 16, 4);
}

static inline void put_move(Emitter *emitter, unsigned to, unsigned from)
{
    put_two_registers(emitter, 0xb904, to, from); /* lgr */
}

static inline void put_negate(Emitter *emitter, unsigned reg)
{
    put_half(emitter, 0xa7d, reg, UINT16_MAX); /* mghi */
}

static inline bool within_reach(const Emitter *emitter, uint64_t address)
{
    return address % 2 == 0 && fits(distance_to(emitter, address), 33);
}

static inline void put_constant(Emitter *emitter, unsigned reg, uint64_t value)
{
    if (within_reach(emitter, value)) {
        put_relative(emitter, 0xc00, reg, value); /* larl */
        return;
    }
    put_word(emitter, 0xc0f, reg, value); /* llilf */
    if (value >> 32)
        put_word(emitter, 0xc08, reg, value >> 32); /* iihf */
}

static inline void put_address_past_jump(Emitter *emitter, unsigned reg)
{
    put_constant(emitter, reg, ARCH_WINDOW + here(emitter) + 6 + ARCH_JUMP_SIZE);
}

static inline void put_address(Emitter *emitter, unsigned to, const Operand *operand)
{
    if (operand->index == NO_REGISTER && !operand->displacement) /* which may be r0 */
        put_move(emitter, to, operand->base);
    else
        put_long(emitter, 0xe371, to, operand->index == NO_REGISTER ? 0 : operand->index, /* lay */
                 operand->base, (uint64_t)operand->displacement);
}

static inline void put_jump(Emitter *emitter, uint64_t address)
{
    put_relative(emitter, 0xc04, ALWAYS, address); /* brcl */
}

static inline void write_jump(uint8_t *site, int64_t distance)
{
    int32_t halves = (int32_t)(distance / 2);
    memcpy(site + 2, &halves, sizeof halves);
}

/* A short branch, to be given its destination by `aim` or `land`. */
static inline uint32_t put_branch(Emitter *emitter, uint64_t bits)
{
    uint32_t at = emitter->size;
    put_bits(emitter, bits, instruction_length((uint8_t)(bits >> 40)));
    return at;
}

static inline uint64_t branch_on(unsigned mask)
{
    return immediate_form(0xa74, mask, 0); /* brc */
}

static inline uint32_t skip(Emitter *emitter)
{
    return put_branch(emitter, branch_on(ALWAYS));
}

static inline uint32_t skip_if_zero(Emitter *emitter, unsigned reg)
{
    return put_branch(emitter, 0xec080000007c | (uint64_t)reg << 36); /* cgije */
}

static inline uint32_t skip_unless_a_equals_b(Emitter *emitter)
{
    return put_branch(emitter, 0xec1200006064); /* cgrjne %r1, %r2 */
}

/* Only brcth has a distance of four bytes. */
static inline void aim(Emitter *emitter, uint32_t branch, uint32_t destination)
{
    int16_t halves = (int16_t)((int32_t)(destination - branch) / 2);
    memcpy(emitter->bytes + branch + (emitter->bytes[branch] == 0xcc ? 4 : 2), &halves,
           sizeof halves);
}

/* B = the address of the table's entry, of 2^scale bytes, for sixteen bits of A from `lowest`. An
 * addition would set the condition code, so the table must be aligned to its size. */
static inline void put_table_entry(Emitter *emitter, uint32_t table, unsigned lowest,
                                   unsigned scale)
{
    if (lowest)
        put_long(emitter, 0xeb0c, REGISTER_B, REGISTER_A, 0, lowest);                 /* srlg */
    put_two_registers(emitter, 0xb985, REGISTER_B, lowest ? REGISTER_B : REGISTER_A); /* llghr */
    put_half(emitter, 0xa52, REGISTER_B, table >> scale >> 16);                       /* iilh */
    if (scale)
        put_long(emitter, 0xeb0d, REGISTER_B, REGISTER_B, 0, scale); /* sllg */
    put_word(emitter, 0xc08, REGISTER_B, ARCH_WINDOW >> 32);         /* iihf */
}

_Static_assert(WINDOW_RETURNS % (DISPATCH_SLOTS * sizeof(ReturnSlot)) == 0 &&
                   WINDOW_DISPATCH % (DISPATCH_SLOTS * sizeof(uint64_t)) == 0,
               "the tables are aligned");

/* Loads B from a table of bytes in the window, indexed by bits 0 to 15 of A, or 16 to 31. */
static inline void put_look_up(Emitter *emitter, uint32_t table, bool by_upper_bits)
{
    put_table_entry(emitter, table, by_upper_bits ? 16 : 0, 0);
    put_long(emitter, 0xe390, REGISTER_B, 0, REGISTER_B, 0); /* llgc */
}

/* A slot for returns may be empty, so only the offset is loaded, into the low half of B. */
static inline void put_dispatch(Emitter *emitter, EntryKind kind)
{
    bool returns = kind == ENTRY_RETURN;
    put_table_entry(emitter, dispatch_table(kind), returns ? 0 : 2, 3 + returns);
    put_long(emitter, 0xe358, REGISTER_B, 0, REGISTER_B, /* ly */
             (returns ? offsetof(ReturnSlot, landing) : 0) + sizeof(uint32_t));
    put_bits(emitter, 0x07f200000000, 2); /* br %r2 */
}

#endif
