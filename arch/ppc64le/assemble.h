/* The handful of POWER instructions that translations are made of. Their tests use cr7, which is
 * what they borrow. */
#ifndef ARCH_ASSEMBLE_H
#define ARCH_ASSEMBLE_H

#include "arch/linking/words.h"

#define NO_OPERATION 0x60000000

enum { RT = 21, RA = 16, RB = 11, SPR_XER = 1, SPR_LR = 8, SPR_CTR = 9 };
enum { OP_ADDI = 14, OP_ADDIS = 15, OP_BC = 16, OP_ORI = 24, OP_ORIS = 25, OP_EXTENDED = 31 };
enum { XO_MFSPR = 339, XO_MTSPR = 467 };

/* A conditional branch's options. */
enum { BO_COUNT_ZERO = 2, BO_KEEP_COUNT = 4, BO_IF_SET = 8, BO_IGNORE_CONDITION = 16 };
enum { BO_ALWAYS = BO_KEEP_COUNT | BO_IGNORE_CONDITION, CR7_EQUAL = 30 };

static inline void put_immediate(Emitter *emitter, unsigned opcode, unsigned rt, unsigned ra,
                                 uint64_t value)
{
    put32(emitter, opcode << 26 | rt << RT | ra << RA | field(value, 0, 16));
}

static inline void put_extended(Emitter *emitter, unsigned xo, unsigned rt, unsigned ra,
                                unsigned rb)
{
    put32(emitter, (uint32_t)OP_EXTENDED << 26 | rt << RT | ra << RA | rb << RB | xo << 1);
}

/* rlwinm: bits are numbered from the top of the low word. */
static inline void put_rotate_word(Emitter *emitter, unsigned to, unsigned from, unsigned by,
                                   unsigned first, unsigned last)
{
    put32(emitter, 0x54000000 | from << RT | to << RA | by << 11 | first << 6 | last << 1);
}

static inline void put_borrow(Emitter *emitter)
{
    put32(emitter, 0x7c101026 | REGISTER_CONDITION << RT); /* mfocrf */
}

static inline void put_give_back(Emitter *emitter)
{
    put32(emitter, 0x7c101120 | REGISTER_CONDITION << RT); /* mtocrf */
}

static inline void put_slot_access(Emitter *emitter, unsigned reg, unsigned base, uint32_t slot,
                                   unsigned touches)
{
    enum { OP_LD = 58, OP_STD = 62 };
    put_immediate(emitter, touches == TOUCH_READ ? OP_LD : OP_STD, reg, base,
                  slot - WINDOW_MAILBOX);
}

static inline void put_save(Emitter *emitter, unsigned reg, uint32_t slot, size_t size)
{
    enum { OP_STW = 36 };
    if (size == sizeof(uint64_t))
        put_slot_access(emitter, reg, REGISTER_BASE, slot, TOUCH_WRITE);
    else
        put_immediate(emitter, OP_STW, reg, REGISTER_BASE, slot - WINDOW_MAILBOX);
}

static inline void put_move(Emitter *emitter, unsigned to, unsigned from)
{
    put_extended(emitter, 444, from, to, from); /* or */
}

static inline void put_negate(Emitter *emitter, unsigned reg)
{
    put_extended(emitter, 104, reg, reg, 0);
}

/* Not to r0, which addi would take for zero. */
static inline void put_near_mailbox(Emitter *emitter, unsigned reg, int64_t distance)
{
    put_immediate(emitter, OP_ADDIS, reg, REGISTER_BASE, (uint64_t)(distance + 0x8000) >> 16);
    put_immediate(emitter, OP_ADDI, reg, reg, (uint64_t)distance);
}

static inline void put_constant(Emitter *emitter, unsigned reg, uint64_t value)
{
    int64_t distance = (int64_t)(value - (ARCH_WINDOW + WINDOW_MAILBOX));
    if (value < 0x8000) {
        put_immediate(emitter, OP_ADDI, reg, 0, value);
        return;
    }
    if (reg && value < ARCH_USER_LIMIT && fits(distance + 0x8000, 32)) {
        put_near_mailbox(emitter, reg, distance);
        return;
    }
    if (value >> 31) {
        put_immediate(emitter, OP_ADDIS, reg, 0, value >> 48);
        put_immediate(emitter, OP_ORI, reg, reg, value >> 32);
        put32(emitter, 0x780007c6 | reg << RT | reg << RA); /* sldi 32 */
    }
    put_immediate(emitter, value >> 31 ? OP_ORIS : OP_ADDIS, reg, value >> 31 ? reg : 0,
                  value >> 16);
    put_immediate(emitter, OP_ORI, reg, reg, value);
}

static inline void put_address_past_jump(Emitter *emitter, unsigned reg)
{
    put_near_mailbox(emitter, reg, (int64_t)here(emitter) + 8 + ARCH_JUMP_SIZE - WINDOW_MAILBOX);
}

static inline void put_address(Emitter *emitter, unsigned to, const Operand *operand)
{
    unsigned base = operand->base;
    if (operand->index != NO_REGISTER) {
        put_extended(emitter, 266, to, base, operand->index); /* add */
        base = to;
    } else if (!base) {
        put_move(emitter, to, base);
        base = to;
    }
    if (operand->displacement || base != to)
        put_immediate(emitter, OP_ADDI, to, base, (uint64_t)operand->displacement);
}

static inline uint32_t encode_jump(int64_t distance)
{
    return 0x48000000 | field((uint64_t)distance, 0, 26);
}

static inline uint32_t skip_on(Emitter *emitter, unsigned options, unsigned condition)
{
    return put_branch(emitter, OP_BC << 26 | options << RT | condition << RA);
}

static inline uint32_t skip(Emitter *emitter)
{
    return skip_on(emitter, BO_ALWAYS, 0);
}

static inline uint32_t skip_if_zero(Emitter *emitter, unsigned reg)
{
    put32(emitter, 0x2fa00000 | reg << RA); /* cmpdi cr7 */
    return skip_on(emitter, BO_KEEP_COUNT | BO_IF_SET, CR7_EQUAL);
}

static inline uint32_t skip_unless_a_equals_b(Emitter *emitter)
{
    put32(emitter, 0x7fa00000 | REGISTER_A << RA | REGISTER_B << RB); /* cmpd cr7 */
    return skip_on(emitter, BO_KEEP_COUNT, CR7_EQUAL);
}

static inline void aim(Emitter *emitter, uint32_t branch, uint32_t destination)
{
    add_bits(emitter, branch, field(destination - branch, 0, 16));
}

/* B = table + sixteen bits of A, from `lowest`, times 2^scale; relative to the mailbox. */
static inline void put_table_offset(Emitter *emitter, uint32_t table, unsigned lowest,
                                    unsigned scale)
{
    put_rotate_word(emitter, REGISTER_B, REGISTER_A, (scale - lowest) % 32, 16 - scale, 31 - scale);
    put_immediate(emitter, OP_ADDIS, REGISTER_B, REGISTER_B, (table - WINDOW_MAILBOX) >> 16);
}

/* Loads B from a table of bytes in the window, indexed by bits 0 to 15 of A, or 16 to 31. */
static inline void put_look_up(Emitter *emitter, uint32_t table, bool by_upper_bits)
{
    put_table_offset(emitter, table, by_upper_bits ? 16 : 0, 0);
    put_extended(emitter, 87, REGISTER_B, REGISTER_BASE, REGISTER_B); /* lbzx */
}

/* Through the target address register, which the program is not given. */
static inline void put_dispatch(Emitter *emitter, EntryKind kind)
{
    enum { SPR_TAR = 815, OP_LWZ = 32 };
    bool returns = kind == ENTRY_RETURN;
    put_table_offset(emitter, dispatch_table(kind), returns ? 0 : 2, 3 + returns);
    if (returns) { /* the slot may be empty, so only its offset counts */
        put_extended(emitter, 266, REGISTER_B, REGISTER_BASE, REGISTER_B);
        put_immediate(emitter, OP_LWZ, REGISTER_B, REGISTER_B, offsetof(ReturnSlot, landing));
        put_extended(emitter, 266, REGISTER_B, REGISTER_BASE, REGISTER_B);
        put_immediate(emitter, OP_ADDIS, REGISTER_B, REGISTER_B, (uint64_t)-WINDOW_MAILBOX >> 16);
    } else {
        put_extended(emitter, 21, REGISTER_B, REGISTER_BASE, REGISTER_B); /* ldx */
    }
    put_extended(emitter, XO_MTSPR, REGISTER_B, SPR_TAR % 32, SPR_TAR / 32);
    put32(emitter, 0x4e800460); /* bctar */
}

#endif
