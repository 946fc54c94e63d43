/* The parts of a translation that depend on a z/Architecture instruction's encoding. */
#include "assemble.h"

/* A branch that counts may change the register that holds its target, which is read first. */
static bool keeps_target(const ArchInstruction *detail)
{
    return detail->treatment != TREAT_DIRECT && detail->is_conditional &&
           detail->constant == TAKEN_ALIKE;
}

uint32_t skip_unless_taken(Emitter *emitter, const Instruction *instruction)
{
    const ArchInstruction *detail = &instruction->detail;
    if (keeps_target(detail)) {
        put_borrow(emitter);
        address_to_a(emitter, &detail->operands[TARGET_OPERAND]);
        put_save(emitter, REGISTER_A, MAILBOX_FIELD(scratch.target), sizeof(uint64_t));
        put_give_back(emitter);
    }
    uint32_t branch = put_branch(emitter, detail->bits);
    if (detail->constant == TAKEN_OTHERWISE)
        return branch;
    uint32_t not_taken = skip(emitter);
    land(emitter, branch);
    return not_taken;
}

static void mark_borrowed(Emitter *emitter, const Instruction *instruction)
{
    mark(emitter, (Mark){instruction->pc, MARK_BORROWED, false});
}

void put_target(Emitter *emitter, const Instruction *instruction)
{
    put_borrow(emitter);
    if (keeps_target(&instruction->detail))
        put_load(emitter, REGISTER_A, MAILBOX_FIELD(scratch.target));
    else
        address_to_a(emitter, &instruction->detail.operands[TARGET_OPERAND]);
    if (instruction->may_access) { /* bic */
        mark_borrowed(emitter, instruction);
        put_long(emitter, 0xe304, REGISTER_A, 0, REGISTER_A, 0); /* lg */
    }
}

void put_link(Emitter *emitter, const Instruction *instruction, bool is_borrowed)
{
    unsigned reg = instruction->detail.reg;
    bool is_away = is_borrowed && is_kept(reg);
    put_constant(emitter, is_away ? REGISTER_B : reg, instruction->pc + instruction->length);
    if (is_away)
        put_save(emitter, REGISTER_B, HOME(reg), sizeof(uint64_t));
}

/* There is no store-conditional. */
void put_outcome(Emitter *emitter, const Instruction *instruction, bool stored)
{
    (void)emitter, (void)instruction, (void)stored;
}

/* mvc */
static void put_move_bytes(Emitter *emitter, uint64_t to, uint64_t from, uint64_t size)
{
    put_bits(emitter, 0xd20000000000 | (size - 1) << 32 | to << 28 | from << 12, 6);
}

static void put_aimed_at(Emitter *emitter, const Instruction *instruction, uint64_t address)
{
    uint64_t bits = instruction->detail.bits;
    mark(emitter, (Mark){.pc = instruction->pc});
    put_relative(emitter, field(bits, 40, 8) << 4 | nibble(bits, 3), nibble(bits, 2), address);
}

/* Data that is out of reach passes through a slot in the mailbox. */
static void emit_relative(Emitter *emitter, const Instruction *instruction)
{
    const Operand *operand = &instruction->detail.operands[0];
    const uint64_t slot = ARCH_WINDOW + MAILBOX_FIELD(scratch.spare);
    bool stores = operand->touches & TOUCH_WRITE;
    if (within_reach(emitter, (uint64_t)operand->displacement)) {
        put_aimed_at(emitter, instruction, (uint64_t)operand->displacement);
        return;
    }
    if (stores)
        put_aimed_at(emitter, instruction, slot);
    put_borrow(emitter);
    address_to_a(emitter, operand);
    put_constant(emitter, REGISTER_B, slot);
    mark_borrowed(emitter, instruction);
    put_move_bytes(emitter, stores ? REGISTER_A : REGISTER_B, stores ? REGISTER_B : REGISTER_A,
                   operand->size);
    put_give_back(emitter);
    if (!stores)
        put_aimed_at(emitter, instruction, slot);
}

/* The target is data, read afresh each time. The usual ones, with opcodes from 0xd0 to 0xdf, are
 * copied here; the runtime looks at the others. */
static void emit_execute(Emitter *emitter, const Instruction *instruction)
{
    const uint64_t copy = ARCH_WINDOW + WINDOW_EXECUTED;
    put_borrow(emitter);
    address_to_a(emitter, &instruction->detail.operands[TARGET_OPERAND]);
    mark_borrowed(emitter, instruction);
    put_long(emitter, 0xe390, REGISTER_B, 0, REGISTER_A, 0); /* llgc */
    put_long(emitter, 0xeb0c, REGISTER_B, REGISTER_B, 0, 4); /* srlg */
    uint32_t is_usual = put_branch(emitter, 0xec2800000d7c); /* cgije %r2, 13 */
    put_save(emitter, REGISTER_A, MAILBOX_FIELD(operand), sizeof(uint64_t));
    save_constant(emitter, ASK_EXECUTE, MAILBOX_FIELD(scratch.question), sizeof(uint64_t));
    visit_gate(emitter, GATE_ANSWER, instruction->pc);
    uint32_t copied = skip(emitter);

    land(emitter, is_usual);
    put_constant(emitter, REGISTER_B, copy);
    put_move_bytes(emitter, REGISTER_B, REGISTER_A, ARCH_MAX_INSTRUCTION);
    put_give_back(emitter);
    land(emitter, copied);
    mark(emitter, (Mark){.pc = instruction->pc});
    put_relative(emitter, 0xc60, nibble(instruction->detail.bits, 2), copy); /* exrl */
}

/* The processor may stop these wherever it likes, with condition code 3. The program never sees it.
 */
static void emit_until_done(Emitter *emitter, const Instruction *instruction)
{
    enum { ON_CODE_3 = 1 };
    uint32_t start = emitter->size;
    emit_copy(emitter, instruction, false);
    aim(emitter, put_branch(emitter, branch_on(ON_CODE_3)), start);
}

void emit_own(Emitter *emitter, const Instruction *instruction)
{
    static void (*const emitters[])(Emitter *, const Instruction *) = {emit_relative, emit_execute,
                                                                       emit_until_done};
    emitters[instruction->detail.treatment - TREAT_OWN](emitter, instruction);
}

/* The runtime answers all that needs an answer. */
void arch_emulate(Registers *registers, const Instruction *instruction, uint64_t value)
{
    (void)registers, (void)value;
    fail("internal error: asked to emulate the instruction at %#lx", instruction->pc);
}
