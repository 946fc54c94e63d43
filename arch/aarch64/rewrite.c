/* The parts of a translation that depend on an AArch64 instruction's encoding. */
#include "assemble.h"

enum { ZERO_REGISTER = 31 };

/* In an operand that is not an address, number 31 reads as zero, so it needs no special case. */
uint32_t skip_unless_taken(Emitter *emitter, const Instruction *instruction)
{
    uint32_t word = (uint32_t)instruction->detail.bits;
    if (word >> 24 == 0x54) /* b.cond */
        return put_branch(emitter, (word & 0xff00000f) ^ 1);
    uint32_t kept = field(word, 25, 1) ? 0xfff80000 : 0xff000000; /* tbz has a bit's number */
    return put_branch(emitter,
                      ((word & kept) ^ 1 << 24) | value_in(emitter, field(word, 0, 5), REGISTER_A));
}

void put_target(Emitter *emitter, const Instruction *instruction)
{
    unsigned holder = value_in(emitter, instruction->detail.reg, REGISTER_A);
    if (holder != REGISTER_A)
        put_move(emitter, REGISTER_A, holder);
}

void put_link(Emitter *emitter, const Instruction *instruction, bool is_borrowed)
{
    (void)is_borrowed;
    put_constant(emitter, REGISTER_LINK, instruction->pc + instruction->length);
}

void put_outcome(Emitter *emitter, const Instruction *instruction, bool stored)
{
    set_register(emitter, instruction->detail.reg, !stored);
}

/* The same load, from [A]. */
static void emit_literal(Emitter *emitter, const Instruction *instruction)
{
    static const uint32_t loads[2][3] = {{0xb9400000, 0xf9400000, 0xb9800000},
                                         {0xbd400000, 0xfd400000, 0x3dc00000}};
    uint64_t word = instruction->detail.bits;
    bool is_vector = field(word, 26, 1);
    unsigned reg = field(word, 0, 5);
    bool is_stolen = !is_vector && is_kept(reg);
    address_to_a(emitter, &instruction->detail.operands[0]);
    mark(emitter, (Mark){.pc = instruction->pc});
    put32(emitter,
          loads[is_vector][field(word, 30, 2)] | REGISTER_A << 5 | (is_stolen ? REGISTER_A : reg));
    if (is_stolen)
        put_save(emitter, REGISTER_A, HOME(reg), sizeof(uint64_t));
}

/* The processor's own block size would tie the trace to it. */
static void emit_zero_block(Emitter *emitter, const Instruction *instruction)
{
    Operand exact = instruction->detail.operands[0];
    exact.displacement = 0;
    address_to_a(emitter, &exact);
    put32(emitter, 0x927ae400 | REGISTER_A << 5 | REGISTER_A); /* and A, A, #-64 */
    mark(emitter, (Mark){.pc = instruction->pc});
    for (uint32_t word = 0; word < ZEROED_BLOCK / 8; word += 2)
        put32(emitter, 0xa9007c1f | word << 15 | REGISTER_A << 5); /* stp xzr, xzr */
}

void emit_own(Emitter *emitter, const Instruction *instruction)
{
    if (instruction->detail.treatment == TREAT_LITERAL)
        emit_literal(emitter, instruction);
    else if (instruction->detail.treatment == TREAT_ZERO_BLOCK)
        emit_zero_block(emitter, instruction);
    else
        put_save(emitter, ZERO_REGISTER, MAILBOX_FIELD(scratch.reservation), sizeof(uint64_t));
}

/* Only msr tpidr_el0, because the tracer owns that register. */
void arch_emulate(Registers *registers, const Instruction *instruction, uint64_t value)
{
    (void)value;
    unsigned reg = instruction->detail.reg;
    registers->tls = reg == ZERO_REGISTER ? 0 : registers->general[reg];
    registers->pc += instruction->length;
}
