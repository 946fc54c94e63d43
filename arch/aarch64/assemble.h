/* The handful of AArch64 instructions that translations are made of. None changes the flags. */
#ifndef ARCH_ASSEMBLE_H
#define ARCH_ASSEMBLE_H

#include "arch/linking/words.h"

#define NO_OPERATION 0xd503201f

enum { TREAT_LITERAL = TREAT_OWN, TREAT_ZERO_BLOCK, TREAT_CLEAR_EXCLUSIVE };
enum { ZEROED_BLOCK = 64 };

static inline void put_borrow(Emitter *emitter)
{
    (void)emitter;
}

static inline void put_give_back(Emitter *emitter)
{
    (void)emitter;
}

static inline void put_slot_access(Emitter *emitter, unsigned reg, unsigned base, uint32_t slot,
                                   unsigned touches)
{
    put32(emitter, (touches == TOUCH_READ ? 0xf9400000 : 0xf9000000) | /* ldr, str */
                       (slot - WINDOW_MAILBOX) / 8 << 10 | base << 5 | reg);
}

static inline void put_save(Emitter *emitter, unsigned reg, uint32_t slot, size_t size)
{
    if (size == sizeof(uint64_t))
        put_slot_access(emitter, reg, REGISTER_BASE, slot, TOUCH_WRITE);
    else
        put32(emitter, 0xb9000000 | (slot - WINDOW_MAILBOX) / 4 << 10 | REGISTER_BASE << 5 | reg);
}

static inline void put_move(Emitter *emitter, unsigned to, unsigned from)
{
    put32(emitter, 0xaa0003e0 | from << 16 | to);
}

static inline void put_negate(Emitter *emitter, unsigned reg)
{
    put32(emitter, 0xcb0003e0 | reg << 16 | reg);
}

/* Of less than 24 bits. */
static inline void put_add_constant(Emitter *emitter, unsigned to, unsigned from, int64_t value)
{
    uint32_t opcode = value < 0 ? 0xd1000000 : 0x91000000; /* sub, add */
    uint32_t size = (uint32_t)(value < 0 ? -value : value);
    if (size >> 12) {
        put32(emitter, opcode | 1 << 22 | size >> 12 << 10 | from << 5 | to);
        from = to;
    }
    if (size & 0xfff || from != to)
        put32(emitter, opcode | (size & 0xfff) << 10 | from << 5 | to);
}

/* movk, with the 16 bits of the value that start at this one. */
static inline void put_insert(Emitter *emitter, unsigned reg, uint64_t value, unsigned lowest)
{
    put32(emitter, 0xf2800000 | lowest / 16 << 21 | field(value, lowest, 16) << 5 | reg);
}

static inline void put_relative(Emitter *emitter, uint32_t opcode, unsigned reg, int64_t count)
{
    put32(emitter,
          opcode | field((uint64_t)count, 0, 2) << 29 | field((uint64_t)count, 2, 19) << 5 | reg);
}

static inline void put_constant(Emitter *emitter, unsigned reg, uint64_t value)
{
    int64_t pages = (int64_t)((value >> 12) - ((ARCH_WINDOW + here(emitter)) >> 12));
    if (fits(pages, 21)) {
        put_relative(emitter, 0x90000000, reg, pages); /* adrp */
        put_add_constant(emitter, reg, reg, (int64_t)(value & 0xfff));
        return;
    }
    put32(emitter, 0xd2800000 | field(value, 0, 16) << 5 | reg); /* movz */
    for (unsigned lowest = 16; lowest < 64; lowest += 16)
        if (field(value, lowest, 16))
            put_insert(emitter, reg, value, lowest);
}

static inline void put_address_past_jump(Emitter *emitter, unsigned reg)
{
    put_relative(emitter, 0x10000000, reg, 4 + ARCH_JUMP_SIZE); /* adr */
}

static inline void put_address(Emitter *emitter, unsigned to, const Operand *operand)
{
    static const uint32_t extensions[] = {
        [INDEX_WHOLE] = 3, [INDEX_UNSIGNED_WORD] = 2, [INDEX_SIGNED_WORD] = 6};
    if (operand->index == NO_REGISTER)
        put_add_constant(emitter, to, operand->base, operand->displacement);
    else
        put32(emitter,
              0x8b200000 | (uint32_t)operand->index << 16 | extensions[operand->index_width] << 13 |
                  (uint32_t)operand->index_shift << 10 | (uint32_t)operand->base << 5 | to);
}

static inline uint32_t encode_jump(int64_t distance)
{
    return 0x14000000 | field((uint64_t)distance, 2, 26);
}

static inline uint32_t skip(Emitter *emitter)
{
    return put_branch(emitter, 0x5400000e); /* b.al */
}

static inline uint32_t skip_if_zero(Emitter *emitter, unsigned reg)
{
    return put_branch(emitter, 0xb4000000 | reg);
}

static inline uint32_t skip_unless_a_equals_b(Emitter *emitter)
{
    put32(emitter, 0xca000000 | REGISTER_A << 16 | REGISTER_B << 5 | REGISTER_B); /* eor */
    return put_branch(emitter, 0xb5000000 | REGISTER_B);                          /* cbnz */
}

static inline void aim(Emitter *emitter, uint32_t branch, uint32_t destination)
{
    add_bits(emitter, branch, field(destination - branch, 2, 19) << 5);
}

/* ubfx B, A, #lowest, #16 */
static inline void put_sixteen_bits(Emitter *emitter, unsigned lowest)
{
    put32(emitter, 0xd3400000 | lowest << 16 | (lowest + 15) << 10 | REGISTER_A << 5 | REGISTER_B);
}

/* Loads B from a table of bytes in the window, indexed by bits 0 to 15 of A, or 16 to 31. */
static inline void put_look_up(Emitter *emitter, uint32_t table, bool by_upper_bits)
{
    put_sixteen_bits(emitter, by_upper_bits ? 16 : 0);
    put_insert(emitter, REGISTER_B, table - WINDOW_MAILBOX, 16);
    put32(emitter, 0x38606800 | REGISTER_B << 16 | REGISTER_BASE << 5 | REGISTER_B); /* ldrb */
}

static inline void put_dispatch(Emitter *emitter, EntryKind kind)
{
    bool returns = kind == ENTRY_RETURN;
    put_sixteen_bits(emitter, returns ? 0 : 2);
    put_address(emitter, REGISTER_B,
                &(Operand){.base = REGISTER_BASE, .index = REGISTER_B, .index_shift = 3 + returns});
    put_add_constant(emitter, REGISTER_B, REGISTER_B, dispatch_table(kind) - WINDOW_MAILBOX);
    put_slot_access(emitter, REGISTER_B, REGISTER_B,
                    WINDOW_MAILBOX + (returns ? offsetof(ReturnSlot, landing) : 0), TOUCH_READ);
    if (returns) /* the slot may be empty */
        put_insert(emitter, REGISTER_B, ARCH_WINDOW, 32);
    put32(emitter, 0xd61f0000 | REGISTER_B << 5); /* br */
}

#endif
