/* Classifies z/Architecture instructions, by their row in the table of opcodes. */
#include "opcodes.h"

static unsigned opcode_of(uint64_t bits)
{
    enum { NOWHERE, SECOND_BYTE, FOURTH_NIBBLE, LAST_BYTE };
    static const uint8_t rest_is_in[256] = {
        [0x01] = SECOND_BYTE,   [0xb2] = SECOND_BYTE,   [0xb3] = SECOND_BYTE,
        [0xb9] = SECOND_BYTE,   [0xe5] = SECOND_BYTE,   [0xa5] = FOURTH_NIBBLE,
        [0xa7] = FOURTH_NIBBLE, [0xc0] = FOURTH_NIBBLE, [0xc2] = FOURTH_NIBBLE,
        [0xc4] = FOURTH_NIBBLE, [0xc6] = FOURTH_NIBBLE, [0xc8] = FOURTH_NIBBLE,
        [0xcc] = FOURTH_NIBBLE, [0xe3] = LAST_BYTE,     [0xe6] = LAST_BYTE,
        [0xe7] = LAST_BYTE,     [0xeb] = LAST_BYTE,     [0xec] = LAST_BYTE,
        [0xed] = LAST_BYTE};
    const unsigned rests[] = {0, field(bits, 32, 8), nibble(bits, 3), field(bits, 0, 8)};
    unsigned first = field(bits, 40, 8);
    return first << 8 | rests[rest_is_in[first]];
}

/* In an address, register 0 stands for none. */
static Operand address_in(uint64_t bits, bool is_indexed, bool is_long)
{
    unsigned base = nibble(bits, 4);
    unsigned index = is_indexed ? nibble(bits, 3) : 0;
    return (Operand){.displacement =
                         field(bits, 16, 12) + (is_long ? signed_field(bits, 8, 8) * 4096 : 0),
                     .base = (uint8_t)(base    ? base
                                       : index ? index
                                               : NO_REGISTER),
                     .index = (uint8_t)(base && index ? index : NO_REGISTER)};
}

static uint64_t relative_address(const Instruction *instruction, bool is_long)
{
    uint64_t bits = instruction->detail.bits;
    return instruction->pc +
           2 * (uint64_t)(is_long ? signed_field(bits, 0, 32) : signed_field(bits, 16, 16));
}

/* Accesses. `mentions` has the registers that the instruction uses besides the base. */

static void add_access(ArchInstruction *detail, Operand address, unsigned size, unsigned flags)
{
    address.size = (uint16_t)size;
    address.touches = flags & CHANGES;
    address.is_vague = flags & VAGUE;
    if (!detail->operand_count && address.base != NO_REGISTER &&
        !(detail->mentions >> address.base & 1))
        detail->movable = address.base;
    detail->operands[detail->operand_count++] = address;
}

static void one_address(Instruction *instruction, const Opcodes *row)
{
    ArchInstruction *detail = &instruction->detail;
    unsigned first = nibble(detail->bits, 2);
    unsigned second = nibble(detail->bits, 3);
    bool is_indexed = row->role == INDEXED || row->role == INDEXED_LONG;
    Operand address =
        address_in(detail->bits, is_indexed, row->role == INDEXED_LONG || row->role == BASED_LONG);
    unsigned size = row->flags & ELEMENT ? 1U << nibble(detail->bits, 8) % 4 : row->size;
    unsigned each = size > sizeof(uint64_t) || row->flags & VAGUE ? 3 : 1; /* it may be a pair */
    detail->mentions = each << first;
    if (!is_indexed || address.index != NO_REGISTER)
        detail->mentions |= each << second;
    if (row->flags & NO_GENERAL)
        detail->mentions = 0;
    if (row->flags & MULTIPLE) {
        size *= (second - first) % 16 + 1;
        detail->mentions = UINT32_MAX;
    }
    add_access(detail, address, size, row->flags);
    if (row->question) {
        detail->treatment = TREAT_ANSWER;
        detail->constant = row->question + (row->question == ASK_ECAG ? first : 0);
    }
}

/* Where it is vague, the second operand is a table or a source of no known length. */
static void two_fields(Instruction *instruction, const Opcodes *row)
{
    enum { LONGEST = 256, IMPLICIT = 7 /* r0 to r2 */ };
    ArchInstruction *detail = &instruction->detail;
    unsigned size = row->size ? row->size : field(detail->bits, 32, 8) + 1;
    detail->mentions = 1U << nibble(detail->bits, 8) | (row->flags & VAGUE ? IMPLICIT : 0);
    add_access(detail, address_in(detail->bits, false, false), size, row->flags);
    add_access(detail, address_in(detail->bits << 16, false, false),
               row->flags & VAGUE && !row->size ? LONGEST : size, READS | (row->flags & VAGUE));
}

static void relative(Instruction *instruction, const Opcodes *row)
{
    instruction->detail.treatment = TREAT_RELATIVE;
    add_operand(&instruction->detail, NO_REGISTER, (int64_t)relative_address(instruction, true),
                row->size, row->flags);
}

static void anywhere(Instruction *instruction, const Opcodes *row)
{
    add_operand(&instruction->detail, NO_REGISTER, 0, 0, row->flags & CHANGES);
    if (row->flags & UNTIL_DONE)
        instruction->detail.treatment = TREAT_UNTIL_DONE;
}

/* Transfers */

/* False for register 0, with which the instruction does all but branch. */
static bool find_target(Instruction *instruction, const Opcodes *row)
{
    ArchInstruction *detail = &instruction->detail;
    Operand *target = &detail->operands[TARGET_OPERAND];
    unsigned first_byte = field(detail->bits, 40, 8);
    if (row->size == BY_HALF || row->size == BY_WORD) {
        detail->treatment = TREAT_DIRECT;
        instruction->target = relative_address(instruction, row->size == BY_WORD);
        *target =
            (Operand){(int64_t)instruction->target, .base = NO_REGISTER, .index = NO_REGISTER};
        return true;
    }
    detail->treatment = TREAT_INDIRECT;
    if (row->size == BY_ADDRESS || row->size == BY_MEMORY) {
        *target = address_in(detail->bits, row->role != ON_INDEX && row->role != ON_COMPARISON,
                             first_byte == 0xe3 || first_byte == 0xeb);
        return true;
    }
    *target = (Operand){.base = (uint8_t)nibble(detail->bits, row->size == BY_REGISTER ? 3 : 7),
                        .index = NO_REGISTER};
    return target->base != 0;
}

static void set_test(ArchInstruction *detail, uint64_t bits, unsigned sense)
{
    detail->is_conditional = true;
    detail->bits = bits;
    detail->constant = sense;
}

static void on_mask(Instruction *instruction, const Opcodes *row)
{
    ArchInstruction *detail = &instruction->detail;
    unsigned mask = nibble(detail->bits, 2);
    if (!find_target(instruction, row) || !mask) {
        detail->treatment = TREAT_DROP;
        return;
    }
    if (row->size == BY_REGISTER && detail->operands[TARGET_OPERAND].base == REGISTER_LINK)
        detail->treatment = TREAT_RETURN;
    if (row->size == BY_MEMORY)
        add_access(detail, detail->operands[TARGET_OPERAND], sizeof(uint64_t), READS | VAGUE);
    if (mask != ALWAYS)
        set_test(detail, branch_on(mask ^ ALWAYS), TAKEN_OTHERWISE);
}

static void on_count(Instruction *instruction, const Opcodes *row)
{
    enum { BRCT = 0xa76, BRCTG = 0xa77, BRCTH = 0xcc6 };
    ArchInstruction *detail = &instruction->detail;
    if (!find_target(instruction, row)) {
        detail->treatment = TREAT_COPY;
        return;
    }
    unsigned twin = row->size == BY_WORD                          ? BRCTH
                    : row->size == BY_HALF                        ? 0xa70 | nibble(detail->bits, 3)
                    : field(detail->bits, 47, 1) /* b946, e346 */ ? BRCTG
                                                                  : BRCT;
    set_test(detail,
             immediate_form(twin, nibble(detail->bits, row->size == BY_WIDE_REGISTER ? 6 : 2), 0),
             TAKEN_ALIKE);
}

/* bxh and bxle become brxh and brxle, and their 64-bit forms likewise. */
static void on_index(Instruction *instruction, const Opcodes *row)
{
    ArchInstruction *detail = &instruction->detail;
    uint64_t first_byte = instruction->length == 6 ? 0xec : 0x84 | field(detail->bits, 40, 1);
    find_target(instruction, row);
    set_test(detail, first_byte << 40 | (detail->bits & 0xff000000ff), TAKEN_ALIKE);
}

/* The opcode's top bit makes it relative or not, and the mask comes after any second register. */
static void on_comparison(Instruction *instruction, const Opcodes *row)
{
    enum { OUTCOMES = 14 };
    ArchInstruction *detail = &instruction->detail;
    unsigned mask_at = field(detail->bits, 3, 1) ? 32 : 12;
    find_target(instruction, row);
    set_test(detail, (detail->bits & 0xffff0000ff7f) ^ (uint64_t)OUTCOMES << mask_at,
             TAKEN_OTHERWISE);
}

static void call(Instruction *instruction, const Opcodes *row)
{
    ArchInstruction *detail = &instruction->detail;
    detail->reg = (uint8_t)nibble(detail->bits, 2);
    detail->links = find_target(instruction, row);
    if (!detail->links)
        set_constant(detail, detail->reg, instruction->pc + instruction->length);
}

/* Others */

static void address(Instruction *instruction, const Opcodes *row)
{
    (void)row;
    set_constant(&instruction->detail, nibble(instruction->detail.bits, 2),
                 relative_address(instruction, true));
}

static void execute(Instruction *instruction, const Opcodes *row)
{
    find_target(instruction, row);
    instruction->detail.treatment = TREAT_EXECUTE;
    add_operand(&instruction->detail, NO_REGISTER, 0, 0, CHANGES);
}

static void supervisor_call(Instruction *instruction, const Opcodes *row)
{
    (void)row;
    instruction->detail.treatment = TREAT_SYSCALL;
    instruction->detail.constant = field(instruction->detail.bits, 32, 8) + 1;
}

static void nothing_to_copy(Instruction *instruction, const Opcodes *row)
{
    instruction->detail.treatment = row->role == HINT ? TREAT_DROP : TREAT_INVALID;
}

size_t instruction_length(uint8_t first_byte)
{
    static const uint8_t lengths[] = {2, 4, 4, 6};
    return lengths[first_byte >> 6];
}

void classify(const uint8_t *bytes, Instruction *instruction)
{
    static void (*const classifiers[ROLES])(Instruction *,
                                            const Opcodes *) = {[INDEXED] = one_address,
                                                                [INDEXED_LONG] = one_address,
                                                                [BASED] = one_address,
                                                                [BASED_LONG] = one_address,
                                                                [TWO_FIELDS] = two_fields,
                                                                [RELATIVE] = relative,
                                                                [ANYWHERE] = anywhere,
                                                                [ON_MASK] = on_mask,
                                                                [ON_COUNT] = on_count,
                                                                [ON_INDEX] = on_index,
                                                                [ON_COMPARISON] = on_comparison,
                                                                [CALL] = call,
                                                                [ADDRESS] = address,
                                                                [EXECUTE] = execute,
                                                                [SUPERVISOR_CALL] = supervisor_call,
                                                                [HINT] = nothing_to_copy,
                                                                [HIDDEN] = nothing_to_copy};
    ArchInstruction *detail = &instruction->detail;
    for (size_t i = 0; i < instruction->length; i++)
        detail->bits |= (uint64_t)bytes[i] << (40 - 8 * i);
    const Opcodes *row = opcode_row(opcode_of(detail->bits));
    if (row && row->role != PLAIN)
        classifiers[row->role](instruction, row);
    else
        detail->mentions = 1U << nibble(detail->bits, 2); /* enough to follow an epilogue */
}
