/* Which memory an instruction touches: for probes and watchpoints in translated code, and exactly,
 * in the tracer. */
#include "arch/common/filter.h"
#include "assemble.h"

void arch_emit_probe(Emitter *emitter, const Instruction *instruction)
{
    const Operand *operand = &instruction->detail.operands[0];
    bool calls = instruction->flow == FLOW_CALL;
    if (!calls && (!operand->size || !operand->touches || operand->base == REGISTER_STACK))
        return;
    put_borrow(emitter);
    put_load(emitter, REGISTER_B, MAILBOX_FIELD(probed_as));
    uint32_t off = skip_if_zero(emitter, REGISTER_B);
    if (!calls) {
        address_to_a(emitter, operand);
        put_save(emitter, REGISTER_A, MAILBOX_FIELD(operand), sizeof(uint64_t));
    }
    save_constant(emitter, calls ? 0 : operand->size * 2U + !!(operand->touches & TOUCH_WRITE),
                  MAILBOX_FIELD(operand_size), sizeof(uint32_t));
    visit_gate(emitter, GATE_PROBE, instruction->pc);
    uint32_t visited = skip(emitter);
    land(emitter, off);
    put_give_back(emitter);
    land(emitter, visited);
}

/* Returns the branch that is taken on a miss. */
static uint32_t look_up(Emitter *emitter, unsigned table)
{
    put_look_up(emitter, WINDOW_ACCESS_FILTER + table * TABLE_SIZE, table < TABLE_LOW);
    return skip_if_zero(emitter, REGISTER_B);
}

void arch_emit_access_check(Emitter *emitter, const Instruction *instruction, unsigned touches)
{
    for (size_t i = 0; i < instruction->detail.operand_count; i++) {
        const Operand *operand = &instruction->detail.operands[i];
        if (!(operand->touches & touches))
            continue;
        if (!operand->size) {
            arch_emit_pause(emitter, instruction->pc);
            return;
        }
        put_borrow(emitter);
        address_to_a(emitter, operand);
        uint32_t far_off = look_up(emitter, TABLE_HIGH);
        uint32_t beside = look_up(emitter, low_table_for(operand->size));
        leave(emitter, GATE_EMULATE, instruction->pc);
        land(emitter, far_off);
        land(emitter, beside);
        put_give_back(emitter);
    }
}

static uint64_t address_of(const Operand *operand, const Registers *registers)
{
    uint64_t base = operand->base == NO_REGISTER ? 0 : registers->general[operand->base];
    uint64_t index = operand->index == NO_REGISTER ? 0 : registers->general[operand->index];
    const uint64_t widened[] = {[INDEX_WHOLE] = index,
                                [INDEX_UNSIGNED_WORD] = (uint32_t)index,
                                [INDEX_SIGNED_WORD] = (uint64_t)(int32_t)index};
    return base + (widened[operand->index_width] << operand->index_shift) +
           (uint64_t)operand->displacement;
}

size_t arch_accesses(const Instruction *instruction, const Registers *registers,
                     DataAccess accesses[MAX_DATA_ACCESSES])
{
    const ArchInstruction *detail = &instruction->detail;
    for (size_t i = 0; i < detail->operand_count; i++) {
        const Operand *operand = &detail->operands[i];
        uint64_t start = operand->size ? address_of(operand, registers) : 0;
        if (detail->treatment == TREAT_STORE_CONDITIONAL && start != registers->hidden.reservation)
            return 0;
        accesses[i] =
            (DataAccess){start, operand->size ? saturating_add(start, operand->size) : UINT64_MAX,
                         operand->touches, operand->size && !operand->is_vague,
                         detail->treatment == TREAT_SYSCALL};
    }
    return detail->operand_count;
}
