/* The parts of a translation that depend on a POWER instruction's encoding. */
#include "assemble.h"

uint32_t skip_unless_taken(Emitter *emitter, const Instruction *instruction)
{
    unsigned options = field(instruction->detail.bits, RT, 5);
    unsigned condition = field(instruction->detail.bits, RA, 5);
    if (options & BO_KEEP_COUNT)
        return skip_on(emitter, BO_KEEP_COUNT | (~options & BO_IF_SET), condition);
    if (options & BO_IGNORE_CONDITION)
        return skip_on(emitter, BO_IGNORE_CONDITION | (~options & BO_COUNT_ZERO), 0);
    uint32_t taken = skip_on(emitter, options, condition); /* two tests have no opposite */
    uint32_t not_taken = skip(emitter);
    land(emitter, taken);
    return not_taken;
}

void put_target(Emitter *emitter, const Instruction *instruction)
{
    put_borrow(emitter);
    put_extended(emitter, XO_MFSPR, REGISTER_A, instruction->detail.reg, 0);
    put32(emitter, 0x78000764 | REGISTER_A << RT | REGISTER_A << RA); /* clrrdi 2 */
}

void put_link(Emitter *emitter, const Instruction *instruction, bool is_borrowed)
{
    (void)is_borrowed;
    put_constant(emitter, REGISTER_B, instruction->pc + instruction->length);
    put_extended(emitter, XO_MTSPR, REGISTER_B, SPR_LR, 0);
}

/* cr0 gets "equal" if it stored, and a copy of the summary overflow. */
void put_outcome(Emitter *emitter, const Instruction *instruction, bool stored)
{
    (void)instruction;
    put_extended(emitter, XO_MFSPR, REGISTER_A, SPR_XER, 0);
    put_rotate_word(emitter, REGISTER_A, REGISTER_A, 29, 3, 3);
    if (stored)
        put_immediate(emitter, OP_ORIS, REGISTER_A, REGISTER_A, 0x2000);
    put32(emitter, 0x7c180120 | REGISTER_A << RT); /* mtocrf cr0 */
}

/* A call to the next instruction, by which code finds its own address. */
void emit_own(Emitter *emitter, const Instruction *instruction)
{
    put_link(emitter, instruction, false);
}

/* Only darn, for which all ones would mean failure. */
void arch_emulate(Registers *registers, const Instruction *instruction, uint64_t value)
{
    bool is_word = !field(instruction->detail.bits, RA, 2);
    registers->general[instruction->detail.reg] =
        is_word ? (uint32_t)value : value - (value == UINT64_MAX);
    registers->pc += instruction->length;
}
