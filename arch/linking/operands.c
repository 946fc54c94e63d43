/* Copies instructions, giving them the registers that we have taken, and moving the stores that
 * must write through an alias. No instruction is re-encoded: a store is moved by adding to its base
 * register and taking the same away afterwards. */
#include "assemble.h"

void set_register(Emitter *emitter, unsigned reg, uint64_t value)
{
    bool is_stolen = STEALS_REGISTERS && is_kept(reg);
    put_constant(emitter, is_stolen ? REGISTER_B : reg, value);
    if (is_stolen)
        put_save(emitter, REGISTER_B, HOME(reg), sizeof(uint64_t));
}

unsigned value_in(Emitter *emitter, unsigned reg, unsigned temporary)
{
    if (!is_kept(reg))
        return reg;
    put_load(emitter, temporary, HOME(reg));
    return temporary;
}

void address_to_a(Emitter *emitter, const Operand *operand)
{
    if (operand->base == NO_REGISTER && operand->index == NO_REGISTER) {
        put_constant(emitter, REGISTER_A, (uint64_t)operand->displacement);
        return;
    }
    Operand real = *operand;
    real.base = (uint8_t)value_in(emitter, operand->base, REGISTER_A);
    real.index = (uint8_t)value_in(emitter, operand->index, REGISTER_B);
    put_address(emitter, REGISTER_A, &real);
}

void leave(Emitter *emitter, unsigned gate, uint64_t pc)
{
    put_constant(emitter, REGISTER_A, pc);
    put_jump(emitter, GATE_ADDRESS(gate));
}

void visit_gate(Emitter *emitter, unsigned gate, uint64_t pc)
{
    put_constant(emitter, REGISTER_A, pc);
    put_address_past_jump(emitter, REGISTER_B);
    put_jump(emitter, GATE_ADDRESS(gate));
}

void save_constant(Emitter *emitter, uint32_t value, uint32_t slot, size_t size)
{
    put_constant(emitter, REGISTER_B, value);
    put_save(emitter, REGISTER_B, slot, size);
}

static void put_marked(Emitter *emitter, const Instruction *instruction, uint32_t state)
{
    mark(emitter, (Mark){instruction->pc, state, false});
    put_bits(emitter, instruction->detail.bits, instruction->length);
}

/* To use the register that points at the mailbox, it needs another to do that meanwhile. */
static void put_with_stolen(Emitter *emitter, const Instruction *instruction, uint32_t state)
{
    enum { FIRST_SPARE = 2, BASE = REGISTER_A + KEPT_COUNT - 1 };
    const uint32_t stolen = ((1U << KEPT_COUNT) - 1) << REGISTER_A;
    uint32_t mentions = instruction->detail.mentions;
    unsigned base = BASE;
    if (mentions >> BASE & 1) {
        base = FIRST_SPARE + (unsigned)__builtin_ctz(~(mentions | stolen) >> FIRST_SPARE);
        put_save(emitter, base, MAILBOX_FIELD(scratch.spare), sizeof(uint64_t));
        put_move(emitter, base, BASE);
        state |= (base + 1) << MARK_SPARE_SHIFT;
    }
    for (unsigned reg = REGISTER_A; reg <= BASE; reg++)
        if (mentions >> reg & 1)
            put_slot_access(emitter, reg, base, HOME(reg), TOUCH_READ);
    put_marked(emitter, instruction, state);
    for (unsigned reg = REGISTER_A; reg <= BASE; reg++)
        if (mentions >> reg & 1)
            put_slot_access(emitter, reg, base, HOME(reg), TOUCH_WRITE);
    if (base != BASE) {
        put_move(emitter, BASE, base);
        put_load(emitter, base, MAILBOX_FIELD(scratch.spare));
    }
}

static void put_copy(Emitter *emitter, const Instruction *instruction, uint32_t state)
{
    (STEALS_REGISTERS ? put_with_stolen : put_marked)(emitter, instruction, state);
}

/* Adds A to one of the program's registers, and gives back. */
static void add_a_to(Emitter *emitter, unsigned reg)
{
    unsigned holder = value_in(emitter, reg, REGISTER_B);
    put_address(emitter, holder, &(Operand){.base = (uint8_t)holder, .index = REGISTER_A});
    if (is_kept(reg))
        put_save(emitter, holder, HOME(reg), sizeof(uint64_t));
    put_give_back(emitter);
}

/* A filter sends most addresses straight to the plain store. For the others the runtime decides
 * where the bytes go. */
static void put_guarded(Emitter *emitter, const Instruction *instruction)
{
    const Operand *operand = &instruction->detail.operands[0];
    const uint32_t bias = MAILBOX_FIELD(scratch.bias);
    unsigned moved = instruction->detail.movable;
    put_borrow(emitter);
    address_to_a(emitter, operand);
    put_look_up(emitter, WINDOW_STORE_FILTER, true);
    uint32_t far_from_code = skip_if_zero(emitter, REGISTER_B);

    put_save(emitter, REGISTER_A, MAILBOX_FIELD(operand), sizeof(uint64_t));
    put_negate(emitter, REGISTER_A);
    put_save(emitter, REGISTER_A, bias, sizeof(uint64_t));
    save_constant(emitter, operand->size, MAILBOX_FIELD(operand_size), sizeof(uint32_t));
    visit_gate(emitter, GATE_STORE, instruction->pc);
    put_borrow(emitter);
    put_load(emitter, REGISTER_A, MAILBOX_FIELD(operand));
    put_load(emitter, REGISTER_B, bias);
    put_address(emitter, REGISTER_A, &(Operand){.base = REGISTER_A, .index = REGISTER_B});
    put_save(emitter, REGISTER_A, bias, sizeof(uint64_t));
    add_a_to(emitter, moved);
    put_copy(emitter, instruction, (moved + 1) << MARK_BIASED_SHIFT);
    put_borrow(emitter);
    put_load(emitter, REGISTER_A, bias);
    put_negate(emitter, REGISTER_A);
    add_a_to(emitter, moved);
    uint32_t stored = skip(emitter);

    land(emitter, far_from_code);
    put_give_back(emitter);
    put_copy(emitter, instruction, 0);
    land(emitter, stored);
}

void emit_copy(Emitter *emitter, const Instruction *instruction, bool guarded)
{
    if (guarded && arch_can_guard(instruction))
        put_guarded(emitter, instruction);
    else
        put_copy(emitter, instruction, 0);
}

void arch_unwind_to_mark(Registers *registers, const Mark *mark, const ArchScratch *scratch)
{
    unsigned spare = field(mark->borrowed, MARK_SPARE_SHIFT, 8);
    unsigned biased = field(mark->borrowed, MARK_BIASED_SHIFT, 8);
    registers->pc = mark->pc;
    registers->hidden.reservation = scratch->reservation;
    if (STEALS_REGISTERS || mark->borrowed & MARK_BORROWED)
        memcpy(registers->general + REGISTER_A, scratch->homes, KEPT_COUNT * sizeof(uint64_t));
    if (spare)
        registers->general[spare - 1] = scratch->spare;
    if (biased)
        registers->general[biased - 1] -= scratch->bias;
}
