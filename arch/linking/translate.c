/* Translates control flow, and counts ticks on it.
 *
 * A call only sets the link register to the program's own return address, and jumps. An indirect
 * transfer takes its destination from a table, with the target in A. The prologue that it reaches
 * checks that it was the one meant, and ticks.
 *
 * Only one thread runs at a time, so a load-linked just notes its address, and a store-conditional
 * is a plain store if that note still stands. Neither depends on the processor's monitor. */
#include "assemble.h"

static void jump_to_label(Emitter *emitter, uint64_t pc, EntryKind kind)
{
    emitter->links[emitter->link_count++] = (Link){here(emitter), kind, pc};
    put_jump(emitter, ARCH_WINDOW + here(emitter));
}

void arch_emit_jump(Emitter *emitter, uint64_t pc)
{
    jump_to_label(emitter, pc, ENTRY_PLAIN);
}

void arch_aim_link(uint8_t *window, uint32_t site, uint32_t destination)
{
    write_jump(window + site, (int64_t)destination - site);
    arch_publish_code(window + site, ARCH_JUMP_SIZE);
}

void arch_emit_padding(Emitter *emitter, uint32_t size)
{
    for (; size; size -= INSTRUCTION_ALIGNMENT)
        put_bits(emitter, NO_OPERATION, INSTRUCTION_ALIGNMENT);
}

void arch_emit_stub(Emitter *emitter, uint64_t pc, EntryKind kind)
{
    put_borrow(emitter);
    leave(emitter, kind, pc);
}

void arch_emit_pause(Emitter *emitter, uint64_t pc)
{
    put_borrow(emitter);
    leave(emitter, GATE_EMULATE, pc);
}

/* A conditional branch cannot reach the gates, so the ways out come first. */
uint32_t arch_emit_prologue(Emitter *emitter, uint64_t pc, EntryKind kind)
{
    bool is_dispatched = (int)kind < DISPATCHED_KINDS;
    uint32_t missed = emitter->size;
    if (is_dispatched)
        put_jump(emitter, GATE_ADDRESS(kind));
    uint32_t spent = emitter->size;
    if (!is_dispatched)
        put_constant(emitter, REGISTER_A, pc);
    put_jump(emitter, GATE_ADDRESS(GATE_TICKS_SPENT));

    uint32_t entry = here(emitter);
    if (is_dispatched) {
        put_constant(emitter, REGISTER_B, pc);
        aim(emitter, skip_unless_a_equals_b(emitter), missed);
    } else {
        put_borrow(emitter);
    }
    put_load(emitter, REGISTER_B, MAILBOX_FIELD(ticks_left));
    put_address(emitter, REGISTER_B,
                &(Operand){.base = REGISTER_B, .index = NO_REGISTER, .displacement = -1});
    put_save(emitter, REGISTER_B, MAILBOX_FIELD(ticks_left), sizeof(uint64_t));
    aim(emitter, skip_if_zero(emitter, REGISTER_B), spent);
    put_give_back(emitter);
    return entry;
}

static void put_direct(Emitter *emitter, const Instruction *instruction)
{
    bool links = instruction->detail.links;
    if (links)
        put_link(emitter, instruction, false);
    jump_to_label(emitter, instruction->target,
                  instruction->target > instruction->pc ? ENTRY_PLAIN
                  : links                               ? ENTRY_CALL_BACKWARD
                                                        : ENTRY_LOOP);
}

static void put_indirect(Emitter *emitter, const Instruction *instruction)
{
    EntryKind kind =
        instruction->detail.treatment == TREAT_RETURN ? ENTRY_RETURN : ENTRY_CALL_INDIRECT;
    put_target(emitter, instruction);
    if (instruction->detail.links)
        put_link(emitter, instruction, true);
    if (emitter->one_off)
        put_jump(emitter, GATE_ADDRESS(kind));
    else
        put_dispatch(emitter, kind);
}

static void emit_transfer(Emitter *emitter, const Instruction *instruction)
{
    const ArchInstruction *detail = &instruction->detail;
    uint32_t not_taken = detail->is_conditional ? skip_unless_taken(emitter, instruction) : 0;
    (detail->treatment == TREAT_DIRECT ? put_direct : put_indirect)(emitter, instruction);
    if (detail->is_conditional)
        land(emitter, not_taken);
    if (detail->is_conditional && detail->links)
        put_link(emitter, instruction, false);
}

static void emit_constant(Emitter *emitter, const Instruction *instruction)
{
    set_register(emitter, instruction->detail.reg, instruction->detail.constant);
}

static void emit_gate_visit(Emitter *emitter, const Instruction *instruction)
{
    static const uint8_t gates[] = {[TREAT_SYSCALL] = GATE_SYSCALL,
                                    [TREAT_PAUSE] = GATE_SPIN_HINT,
                                    [TREAT_EMULATE] = GATE_EMULATE,
                                    [TREAT_ANSWER] = GATE_ANSWER};
    const ArchInstruction *detail = &instruction->detail;
    put_borrow(emitter);
    if (instruction->may_access) {
        address_to_a(emitter, &detail->operands[0]);
        put_save(emitter, REGISTER_A, MAILBOX_FIELD(operand), sizeof(uint64_t));
    }
    if (detail->constant)
        save_constant(emitter, (uint32_t)detail->constant, MAILBOX_FIELD(scratch.question),
                      sizeof(uint64_t));
    visit_gate(emitter, gates[detail->treatment], instruction->pc);
}

static void emit_reserve(Emitter *emitter, const Instruction *instruction)
{
    address_to_a(emitter, &instruction->detail.operands[0]);
    put_save(emitter, REGISTER_A, MAILBOX_FIELD(scratch.reservation), sizeof(uint64_t));
    emit_copy(emitter, instruction, false);
}

static void emit_store_conditional(Emitter *emitter, const Instruction *instruction, bool guarded)
{
    put_borrow(emitter);
    address_to_a(emitter, &instruction->detail.operands[0]);
    put_load(emitter, REGISTER_B, MAILBOX_FIELD(scratch.reservation));
    uint32_t lost = skip_unless_a_equals_b(emitter);
    put_give_back(emitter);
    emit_copy(emitter, instruction, guarded);
    put_outcome(emitter, instruction, true);
    uint32_t done = skip(emitter);
    land(emitter, lost);
    put_give_back(emitter);
    put_outcome(emitter, instruction, false);
    land(emitter, done);
    save_constant(emitter, 0, MAILBOX_FIELD(scratch.reservation), sizeof(uint64_t));
}

/* Zeros are invalid on every one of these ISAs. */
static void emit_refusal(Emitter *emitter, const Instruction *instruction)
{
    mark(emitter, (Mark){.pc = instruction->pc});
    put_bits(emitter, 0, INSTRUCTION_ALIGNMENT);
}

void arch_emit_instruction(Emitter *emitter, const Instruction *instruction, bool guarded)
{
    static void (*const emitters[TREAT_OWN + 1])(Emitter *, const Instruction *) = {
        [TREAT_CONSTANT] = emit_constant,
        [TREAT_DIRECT] = emit_transfer,
        [TREAT_INDIRECT] = emit_transfer,
        [TREAT_RETURN] = emit_transfer,
        [TREAT_SYSCALL] = emit_gate_visit,
        [TREAT_PAUSE] = emit_gate_visit,
        [TREAT_EMULATE] = emit_gate_visit,
        [TREAT_ANSWER] = emit_gate_visit,
        [TREAT_RESERVE] = emit_reserve,
        [TREAT_INVALID] = emit_refusal,
        [TREAT_OWN] = emit_own};
    Treatment treatment = instruction->detail.treatment;
    if (treatment == TREAT_COPY)
        emit_copy(emitter, instruction, guarded);
    else if (treatment == TREAT_STORE_CONDITIONAL)
        emit_store_conditional(emitter, instruction, guarded);
    else if (treatment != TREAT_DROP)
        emitters[smaller(treatment, TREAT_OWN)](emitter, instruction);
}

void arch_undo_transfer(Registers *registers, const Instruction *transfer)
{
    registers->pc = transfer->pc;
}
