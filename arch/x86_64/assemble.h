/* The handful of x86-64 instructions that translations are made of. None changes the flags. */
#ifndef ARCH_ASSEMBLE_H
#define ARCH_ASSEMBLE_H

#include "arch/common/emit.h"
#include "decode.h"

#define SLOT_RCX MAILBOX_FIELD(scratch.rcx)
#define SLOT_R11 MAILBOX_FIELD(scratch.r11)
#define SLOT_SPARE MAILBOX_FIELD(scratch.spare)

/* Mark.borrowed: these bits, and in the next byte the spare register's number plus one. */
enum { BORROWED_RCX = 1, BORROWED_R11 = 2, BORROWED_SPARE_SHIFT = 8 };

enum { OP_JRCXZ = 0xe3, OP_CALL = 0xe8, OP_JMP = 0xe9, OP_JMP_SHORT = 0xeb };

#define PUT(emitter, ...) \
    put(emitter, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

/* A displacement to an offset in the window, followed by `trailing` more bytes of instruction. */
static inline void put_relative(Emitter *emitter, uint64_t offset, uint32_t trailing)
{
    put32(emitter, (uint32_t)offset - (here(emitter) + 4 + trailing));
}

static inline void slot_operation(Emitter *emitter, uint8_t opcode, int reg, uint64_t slot)
{
    PUT(emitter, 0x48 | (reg >> 3) << 2, opcode, (reg & 7) << 3 | 5);
    put_relative(emitter, slot, 0);
}

static inline void save(Emitter *emitter, int reg, uint64_t slot)
{
    slot_operation(emitter, 0x89, reg, slot);
}

static inline void load(Emitter *emitter, int reg, uint64_t slot)
{
    slot_operation(emitter, 0x8b, reg, slot);
}

static inline void save_constant(Emitter *emitter, uint32_t value, uint64_t slot)
{
    PUT(emitter, 0xc7, 0x05);
    put_relative(emitter, slot, sizeof value);
    put32(emitter, value);
}

static inline bool within_reach(const Emitter *emitter, uint64_t address)
{
    int64_t distance = (int64_t)(address - (ARCH_WINDOW + here(emitter)));
    return distance > INT32_MIN + ARCH_MAX_TRANSLATION && distance < INT32_MAX;
}

static inline void load_constant(Emitter *emitter, int reg, uint64_t value)
{
    if (within_reach(emitter, value)) {
        slot_operation(emitter, 0x8d, reg, value - ARCH_WINDOW); /* lea is three bytes shorter */
        return;
    }
    PUT(emitter, 0x48 | reg >> 3, 0xb8 | (reg & 7));
    put(emitter, &value, sizeof value);
}

/* A short forward jump; `land` gives it its destination. */
static inline uint32_t skip(Emitter *emitter, uint8_t opcode)
{
    PUT(emitter, opcode, 0);
    return emitter->size;
}

static inline void land(Emitter *emitter, uint32_t skip_end)
{
    emitter->bytes[skip_end - 1] = (uint8_t)(emitter->size - skip_end);
}

static inline void jump_to_gate(Emitter *emitter, unsigned gate)
{
    PUT(emitter, OP_JMP);
    put_relative(emitter, GATE_ADDRESS(gate) - ARCH_WINDOW, 0);
}

/* With rcx saved. */
static inline void leave(Emitter *emitter, unsigned gate, uint64_t pc)
{
    save(emitter, R11, SLOT_R11);
    load_constant(emitter, R11, pc);
    jump_to_gate(emitter, gate);
}

/* Replaces rcx with a byte of a table in the window, indexed by its bits 0 to 15, or 16 to 31. */
static inline void look_up_rcx(Emitter *emitter, uint32_t table, bool by_upper_bits)
{
    if (by_upper_bits)
        PUT(emitter, 0x0f, 0xc9);         /* bswap ecx */
    PUT(emitter, 0x0f, 0xb7, 0xc9);       /* movzx ecx, cx */
    PUT(emitter, 0x65, 0x0f, 0xb6, 0x89); /* movzx ecx, byte gs:[rcx + table] */
    put32(emitter, table);
}

/* With rcx and r11 saved: goes through a gate on behalf of the instruction at pc, and comes back.
 */
static inline void visit_gate(Emitter *emitter, unsigned gate, uint64_t pc)
{
    load_constant(emitter, R11, pc);
    PUT(emitter, 0x48, 0x8d, 0x0d, ARCH_JUMP_SIZE, 0, 0, 0); /* lea rcx, [past the jump] */
    jump_to_gate(emitter, gate);
}

/* operands.c: instructions that keep their meaning but whose memory operand moves. */

uint64_t rip_relative_address(const Instruction *instruction);
void load_address(Emitter *emitter, int reg, const Instruction *instruction,
                  const ZydisDecodedOperand *memory);
void emit_copy(Emitter *emitter, const Instruction *instruction);
void emit_guarded_store(Emitter *emitter, const Instruction *instruction);

/* With r11 saved: leaves the address of the memory operand in the mailbox. */
void emit_operand_address(Emitter *emitter, const Instruction *instruction);

#endif
