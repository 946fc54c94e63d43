/* Classifies A64 instructions, by the groups of the Arm ARM's encoding index. The program sees a
 * core without SVE, SME, memory tags, pointer authentication or readable identity registers: their
 * instructions are invalid, or do nothing where such a core takes them for hints. */
#include "assemble.h"

enum { RT = 0, RN = 5, RT2 = 10, RM = 16, ZERO_OR_STACK = 31 };

static void mention(ArchInstruction *detail, unsigned position)
{
    detail->mentions |= 1U << field(detail->bits, position, 5);
}

static bool bit(const ArchInstruction *detail, unsigned position)
{
    return field(detail->bits, position, 1);
}

static void set_destination(ArchInstruction *detail, uint64_t value)
{
    set_constant(detail, field(detail->bits, RT, 5), value);
    if (detail->reg == ZERO_OR_STACK)
        detail->treatment = TREAT_DROP;
}

static void invalid(Instruction *instruction)
{
    instruction->detail.treatment = TREAT_INVALID;
}

static void drop(Instruction *instruction)
{
    instruction->detail.treatment = TREAT_DROP;
}

/* Data processing */

static void pc_relative(Instruction *instruction)
{
    ArchInstruction *detail = &instruction->detail;
    uint64_t count = (uint64_t)signed_field(detail->bits, 5, 19) << 2 | field(detail->bits, 29, 2);
    set_destination(detail, bit(detail, 31) ? align_down(instruction->pc, 4096) + (count << 12)
                                            : instruction->pc + count);
}

static void one_register(Instruction *instruction)
{
    mention(&instruction->detail, RT);
}

static void two_registers(Instruction *instruction)
{
    one_register(instruction);
    mention(&instruction->detail, RN);
}

static void three_registers(Instruction *instruction)
{
    two_registers(instruction);
    mention(&instruction->detail, RM);
}

static void four_registers(Instruction *instruction)
{
    three_registers(instruction);
    mention(&instruction->detail, RT2);
}

static void no_registers(Instruction *instruction)
{
    (void)instruction;
}

/* Branches */

static void branch_by(Instruction *instruction, unsigned lowest, unsigned width, bool conditional)
{
    instruction->detail.treatment = TREAT_DIRECT;
    instruction->detail.is_conditional = conditional;
    instruction->target =
        instruction->pc + (uint64_t)signed_field(instruction->detail.bits, lowest, width) * 4;
}

static void branch(Instruction *instruction)
{
    branch_by(instruction, 0, 26, false);
    instruction->detail.links = bit(&instruction->detail, 31);
}

static void branch_on_flags(Instruction *instruction)
{
    enum { ALWAYS = 7 };
    branch_by(instruction, 5, 19, field(instruction->detail.bits, 1, 3) != ALWAYS);
}

static void branch_on_register(Instruction *instruction)
{
    branch_by(instruction, 5, bit(&instruction->detail, 25) ? 14 : 19, true);
}

static void branch_to_register(Instruction *instruction)
{
    static const uint8_t treatments[] = {TREAT_INDIRECT, TREAT_INDIRECT, TREAT_RETURN,
                                         TREAT_INVALID};
    ArchInstruction *detail = &instruction->detail;
    detail->treatment = treatments[field(detail->bits, 21, 2)];
    detail->links = bit(detail, 21);
    detail->reg = (uint8_t)field(detail->bits, RN, 5);
}

/* System instructions */

static void supervisor_call(Instruction *instruction)
{
    instruction->detail.treatment = TREAT_SYSCALL;
}

static void spin_hint(Instruction *instruction)
{
    instruction->detail.treatment = TREAT_PAUSE;
}

static void clear_exclusive(Instruction *instruction)
{
    instruction->detail.treatment = TREAT_CLEAR_EXCLUSIVE;
}

static void zero_block(Instruction *instruction)
{
    ArchInstruction *detail = &instruction->detail;
    unsigned reg = field(detail->bits, RT, 5);
    detail->treatment = TREAT_ZERO_BLOCK;
    add_block_operand(detail, reg == ZERO_OR_STACK ? NO_REGISTER : reg, ZEROED_BLOCK, TOUCH_WRITE);
}

/* By op0's low bit, op1, CRn, CRm and op2. */
enum {
    CTR_EL0 = 0x5801,
    DCZID_EL0 = 0x5807,
    NZCV = 0x5a10,
    FPCR = 0x5a20,
    FPSR = 0x5a21,
    TPIDR_EL0 = 0x5e82,
    TPIDRRO_EL0 = 0x5e83,
    CNTFRQ_EL0 = 0x5f00,
    CNTVCT_EL0 = 0x5f02,
    CNTVCTSS_EL0 = 0x5f06
};

static void system_register(Instruction *instruction)
{
    static const struct {
        uint32_t name, value;
    } constants[] = {{CTR_EL0, 0xb444c004}, /* 64-byte lines, which never need a flush */
                     {DCZID_EL0, 4},        /* dc zva clears 64 bytes */
                     {TPIDRRO_EL0, 0},
                     {CNTFRQ_EL0, SECOND}};
    ArchInstruction *detail = &instruction->detail;
    uint32_t name = field(detail->bits, 5, 15);
    bool reads = bit(detail, 21);
    mention(detail, RT);
    detail->reg = (uint8_t)field(detail->bits, RT, 5);
    if (name == NZCV || name == FPCR || name == FPSR || (name == TPIDR_EL0 && reads))
        return;
    detail->treatment = name == TPIDR_EL0 ? TREAT_EMULATE : TREAT_INVALID;
    if (reads && (name == CNTVCT_EL0 || name == CNTVCTSS_EL0)) {
        detail->treatment = detail->reg == ZERO_OR_STACK ? TREAT_DROP : TREAT_ANSWER;
        detail->constant = ASK_COUNTER + detail->reg;
    }
    for (size_t i = 0; reads && i < COUNT_OF(constants); i++)
        if (constants[i].name == name)
            set_destination(detail, constants[i].value);
}

/* Loads and stores. Each mentions its data registers before it calls this. */

static Operand *based_operand(ArchInstruction *detail, int64_t displacement, unsigned size,
                              unsigned touches)
{
    unsigned base = field(detail->bits, RN, 5);
    if (base != ZERO_OR_STACK && !(detail->mentions >> base & 1))
        detail->movable = (uint8_t)base;
    mention(detail, RN);
    return add_operand(detail, base, displacement, size, touches);
}

static unsigned direction(const ArchInstruction *detail)
{
    return bit(detail, 22) ? TOUCH_READ : TOUCH_WRITE;
}

static void structures(Instruction *instruction)
{
    static const uint8_t register_counts[16] = {4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2};
    ArchInstruction *detail = &instruction->detail;
    unsigned size = register_counts[field(detail->bits, 12, 4)] * (8U << bit(detail, 30));
    if (bit(detail, 24)) { /* one lane of each register */
        unsigned scale = field(detail->bits, 14, 2);
        scale = scale == 3 ? field(detail->bits, 10, 2) : scale + (scale == 2 && bit(detail, 10));
        size = (bit(detail, 13) * 2U + bit(detail, 21) + 1) << scale;
    }
    if (bit(detail, 23))
        mention(detail, RM);
    based_operand(detail, 0, size, direction(detail));
    if (!size)
        invalid(instruction);
}

static void compare_and_swap(Instruction *instruction)
{
    ArchInstruction *detail = &instruction->detail;
    bool is_pair = !bit(detail, 23);
    mention(detail, RT);
    mention(detail, RM);
    if (is_pair)
        detail->mentions |= detail->mentions << 1;
    based_operand(detail, 0, (is_pair ? 8U : 1U) << field(detail->bits, 30, 2),
                  TOUCH_READ | TOUCH_WRITE)
        ->is_vague = true;
}

static void ordered(Instruction *instruction)
{
    ArchInstruction *detail = &instruction->detail;
    mention(detail, RT);
    based_operand(detail, 0, 1U << field(detail->bits, 30, 2), direction(detail));
}

static void exclusive(Instruction *instruction)
{
    ArchInstruction *detail = &instruction->detail;
    uint32_t word = (uint32_t)detail->bits;
    bool is_pair = bit(detail, 21);
    mention(detail, RT);
    if (is_pair)
        mention(detail, RT2);
    based_operand(detail, 0, (1U + is_pair) << field(word, 30, 2), direction(detail));
    detail->treatment = bit(detail, 22) ? TREAT_RESERVE : TREAT_STORE_CONDITIONAL;
    detail->reg = (uint8_t)field(word, RM, 5);
    if (detail->treatment == TREAT_STORE_CONDITIONAL)
        detail->bits = is_pair ? 0x29000000 | field(word, 30, 1) << 31 | (word & 0x7fff) /* stp */
                               : 0x089ffc00 | (word & 0xc00003ff);                       /* stlr */
}

static void literal(Instruction *instruction)
{
    static const uint8_t sizes[2][4] = {{4, 8, 4, 0}, {4, 8, 16, 0}};
    ArchInstruction *detail = &instruction->detail;
    unsigned size = sizes[bit(detail, 26)][field(detail->bits, 30, 2)];
    detail->treatment = size ? TREAT_LITERAL : bit(detail, 26) ? TREAT_INVALID : TREAT_DROP;
    if (size)
        add_operand(detail, NO_REGISTER,
                    (int64_t)instruction->pc + signed_field(detail->bits, 5, 19) * 4, size,
                    TOUCH_READ);
}

static void pair(Instruction *instruction)
{
    enum { POST_INDEXED = 1 };
    ArchInstruction *detail = &instruction->detail;
    unsigned opcode = field(detail->bits, 30, 2);
    unsigned each = 4U << (bit(detail, 26) ? opcode : opcode / 2);
    if (!bit(detail, 26)) {
        mention(detail, RT);
        mention(detail, RT2);
    }
    bool is_later = field(detail->bits, 23, 2) == POST_INDEXED;
    based_operand(detail, is_later ? 0 : signed_field(detail->bits, 15, 7) * each, 2 * each,
                  direction(detail));
}

/* Returns null for a prefetch. */
static Operand *single(Instruction *instruction, int64_t displacement)
{
    ArchInstruction *detail = &instruction->detail;
    unsigned scale = field(detail->bits, 30, 2);
    unsigned opcode = field(detail->bits, 22, 2);
    if (bit(detail, 26))
        return based_operand(detail, displacement, opcode & 2 ? 16 : 1U << scale,
                             direction(detail));
    if (scale == 3 && opcode == 2) {
        drop(instruction);
        return NULL;
    }
    mention(detail, RT);
    return based_operand(detail, displacement, 1U << scale, opcode ? TOUCH_READ : TOUCH_WRITE);
}

static void scaled_offset(Instruction *instruction)
{
    Operand *operand = single(instruction, field(instruction->detail.bits, 10, 12));
    if (operand)
        operand->displacement *= operand->size;
}

static void unscaled_offset(Instruction *instruction)
{
    enum { POST_INDEXED = 1 };
    uint64_t word = instruction->detail.bits;
    single(instruction, field(word, 10, 2) == POST_INDEXED ? 0 : signed_field(word, 12, 9));
}

static void register_offset(Instruction *instruction)
{
    ArchInstruction *detail = &instruction->detail;
    unsigned index = field(detail->bits, RM, 5);
    mention(detail, RM);
    Operand *operand = single(instruction, 0);
    if (!operand || index == ZERO_OR_STACK)
        return;
    operand->index = (uint8_t)index;
    operand->index_shift = bit(detail, 12) ? (uint8_t)__builtin_ctz(operand->size) : 0;
    operand->index_width = bit(detail, 13)   ? INDEX_WHOLE
                           : bit(detail, 15) ? INDEX_SIGNED_WORD
                                             : INDEX_UNSIGNED_WORD;
}

static void atomic(Instruction *instruction)
{
    enum { SWAP = 8, LOAD_ACQUIRE = 12 };
    ArchInstruction *detail = &instruction->detail;
    unsigned operation = field(detail->bits, 12, 4);
    mention(detail, RT);
    mention(detail, RM);
    based_operand(detail, 0, 1U << field(detail->bits, 30, 2),
                  operation == LOAD_ACQUIRE ? TOUCH_READ : TOUCH_READ | TOUCH_WRITE);
    if (operation > SWAP && operation != LOAD_ACQUIRE)
        invalid(instruction);
}

typedef struct {
    uint32_t mask;
    uint32_t value;
    void (*classify)(Instruction *instruction);
} Pattern;

/* In each group, the first match counts, and the last matches anything. */
static const Pattern reserved[] = {{0, 0, invalid}};

static const Pattern immediates[] = {{0x1f000000, 0x10000000, pc_relative},
                                     {0x1f800000, 0x11800000, invalid},      /* tags */
                                     {0x1f800000, 0x12800000, one_register}, /* movz */
                                     {0x1f800000, 0x13800000, three_registers},
                                     {0, 0, two_registers}};

static const Pattern registers[] = {{0x1f000000, 0x1b000000, four_registers},
                                    {0xffff0000, 0xdac10000, invalid}, /* pacia and its kin */
                                    {0xffe0dc00, 0x9ac01000, invalid}, /* pacga, irg */
                                    {0, 0, three_registers}};

static const Pattern vectors[] = {{0x5f200000, 0x1e000000, two_registers}, /* fixed point */
                                  {0x5f20fc00, 0x1e200000, two_registers}, /* integers */
                                  {0x9fe08400, 0x0e000400, two_registers}, /* dup, ins, umov */
                                  {0, 0, no_registers}};

static const Pattern controls[] = {
    {0x7c000000, 0x14000000, branch},
    {0xff000000, 0x54000000, branch_on_flags},
    {0x7c000000, 0x34000000, branch_on_register},
    {0xff9ffc1f, 0xd61f0000, branch_to_register},
    {0xffe0001f, 0xd4000001, supervisor_call},
    {0xffe0001f, 0xd4200000, no_registers}, /* brk */
    {0xffffffff, 0xd503203f, spin_hint},    /* yield */
    {0xffffffff, 0xd503205f, spin_hint},    /* wfe */
    {0xfffff0ff, 0xd50330df, spin_hint},    /* isb, which JVMs use for one */
    {0xfffff0ff, 0xd503305f, clear_exclusive},
    {0xffffe01f, 0xd503201f, drop},         /* other hints and barriers */
    {0xffffff9f, 0xd500401f, no_registers}, /* cfinv, axflag, xaflag */
    {0xffffffe0, 0xd50b7420, zero_block},
    {0xffffffe0, 0xd50b7520, drop}, /* ic ivau */
    {0xfffff8e0, 0xd50b7820, drop}, /* dc cvau and the other cleans */
    {0xffd00000, 0xd5100000, system_register},
    {0, 0, invalid}};

static const Pattern accesses[] = {{0x3b000000, 0x39000000, scaled_offset},
                                   {0xfe400000, 0x68000000, invalid}, /* stgp */
                                   {0x3a000000, 0x28000000, pair},
                                   {0x3b200000, 0x38000000, unscaled_offset},
                                   {0x3b200c00, 0x38200800, register_offset},
                                   {0x3f200c00, 0x38200000, atomic},
                                   {0x3b000000, 0x18000000, literal},
                                   {0x3f200c00, 0x19000000, unscaled_offset}, /* ldapur, stlur */
                                   {0xbe000000, 0x0c000000, structures},
                                   {0x3fa00000, 0x08a00000, compare_and_swap},
                                   {0xbfa00000, 0x08200000, compare_and_swap},
                                   {0x3fa00000, 0x08800000, ordered},
                                   {0x3f800000, 0x08000000, exclusive},
                                   {0, 0, invalid}};

size_t instruction_length(uint8_t first_byte)
{
    (void)first_byte;
    return 4;
}

void classify(const uint8_t *bytes, Instruction *instruction)
{
    static const Pattern *const groups[16] = {
        reserved,   reserved,   reserved, reserved, accesses, registers, accesses, vectors,
        immediates, immediates, controls, controls, accesses, registers, accesses, vectors};
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    instruction->detail.bits = word;
    const Pattern *pattern = groups[field(word, 25, 4)];
    while ((word & pattern->mask) != pattern->value)
        pattern++;
    pattern->classify(instruction);
}
