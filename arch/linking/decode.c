/* What follows from an ISA's account of an instruction. */
#include "arch/linking/port.h"

/* For a conditional indirect transfer: neither backward nor near any code. */
#define NO_TARGET (UINT64_MAX / 2)

static Flow flow_of(const ArchInstruction *detail)
{
    if (detail->treatment == TREAT_INVALID)
        return FLOW_END;
    if (detail->treatment < TREAT_DIRECT || detail->treatment > TREAT_RETURN)
        return FLOW_NEXT;
    if (detail->is_conditional)
        return FLOW_BRANCH;
    if (detail->links)
        return FLOW_CALL;
    return detail->treatment == TREAT_DIRECT ? FLOW_JUMP : FLOW_END;
}

bool arch_decode(const uint8_t *bytes, size_t available, uint64_t pc, Instruction *instruction)
{
    enum { LARGEST_ANSWER = 16 }; /* a timespec */
    size_t length = instruction_length(bytes[0]);
    if (length > available)
        return false;
    *instruction = (Instruction){
        .pc = pc, .target = NO_TARGET, .length = (uint8_t)length, .detail.movable = NO_REGISTER};
    ArchInstruction *detail = &instruction->detail;
    classify(bytes, instruction);
    if (pc % INSTRUCTION_ALIGNMENT || detail->treatment == TREAT_INVALID)
        *detail = (ArchInstruction){.treatment = TREAT_INVALID, .movable = NO_REGISTER};
    instruction->flow = flow_of(detail);
    instruction->likely_data = detail->treatment == TREAT_INVALID;
    instruction->may_access = detail->operand_count > 0;
    for (unsigned i = 0; detail->treatment == TREAT_SYSCALL && i < MAX_OPERANDS; i++)
        add_operand(detail, REGISTER_ARGUMENTS + i, 0, LARGEST_ANSWER, TOUCH_WRITE)->is_vague =
            true;
    return true;
}

bool arch_can_guard(const Instruction *instruction)
{
    const ArchInstruction *detail = &instruction->detail;
    return detail->movable != NO_REGISTER && detail->operands[0].touches & TOUCH_WRITE &&
           (detail->treatment == TREAT_COPY || detail->treatment == TREAT_STORE_CONDITIONAL);
}
