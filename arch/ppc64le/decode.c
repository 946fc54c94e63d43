/* Classifies POWER instructions, by the opcode maps of Power ISA 3.0. The program sees a processor
 * without transactions, prefixed instructions, scv or the target address register. */
#include "assemble.h"

enum { RC = 6, READS = TOUCH_READ, WRITES = TOUCH_WRITE };

/* Flags of an access. */
enum { GENERAL = 1, ALIGNED = 2, COUNTED = 4 };

typedef struct {
    uint8_t size; /* 0 if it is no access */
    uint8_t touches;
    uint8_t flags;
    uint8_t treatment;
    uint16_t plain; /* a store-conditional's store */
} Form;

#define LOAD(size)                          \
    {                                       \
        size, READS, GENERAL, TREAT_COPY, 0 \
    }
#define STORE(size)                          \
    {                                        \
        size, WRITES, GENERAL, TREAT_COPY, 0 \
    }
#define LOAD_VECTOR(size, flags)          \
    {                                     \
        size, READS, flags, TREAT_COPY, 0 \
    }
#define STORE_VECTOR(size, flags)          \
    {                                      \
        size, WRITES, flags, TREAT_COPY, 0 \
    }
#define RESERVE(size)                          \
    {                                          \
        size, READS, GENERAL, TREAT_RESERVE, 0 \
    }
#define CONDITIONAL(size, plain)                              \
    {                                                         \
        size, WRITES, GENERAL, TREAT_STORE_CONDITIONAL, plain \
    }
#define ONLY(treatment)               \
    {                                 \
        0, 0, 0, TREAT_##treatment, 0 \
    }

/* clang-format off */
static const Form by_opcode[64] = {
    [0] = ONLY(INVALID), ONLY(INVALID), [5] = ONLY(INVALID), ONLY(INVALID),
    [32] = LOAD(4), LOAD(4), LOAD(1), LOAD(1), STORE(4), STORE(4), STORE(1), STORE(1),
    LOAD(2), LOAD(2), LOAD(2), LOAD(2), STORE(2), STORE(2), ONLY(INVALID), ONLY(INVALID),
    LOAD_VECTOR(4, 0), LOAD_VECTOR(4, 0), LOAD_VECTOR(8, 0), LOAD_VECTOR(8, 0),
    STORE_VECTOR(4, 0), STORE_VECTOR(4, 0), STORE_VECTOR(8, 0), STORE_VECTOR(8, 0), LOAD(16)};

/* Opcodes 57, 58, 61 and 62, by the low bits of the displacement. */
static const Form by_low_bits[6][4] = {
    [0] = {LOAD_VECTOR(16, 0), ONLY(INVALID), LOAD_VECTOR(8, 0), LOAD_VECTOR(4, 0)},
    [1] = {LOAD(8), LOAD(8), LOAD(4), ONLY(INVALID)},
    [4] = {STORE_VECTOR(16, 0), LOAD_VECTOR(16, 0), STORE_VECTOR(8, 0), STORE_VECTOR(4, 0)},
    [5] = {STORE(8), STORE(8), STORE(16), ONLY(INVALID)}};

static const Form by_extension[1024] = {
    [87] = LOAD(1), [119] = LOAD(1),
    [279] = LOAD(2), [311] = LOAD(2), [343] = LOAD(2), [375] = LOAD(2), [790] = LOAD(2),
    [23] = LOAD(4), [55] = LOAD(4), [341] = LOAD(4), [373] = LOAD(4), [534] = LOAD(4),
    [21] = LOAD(8), [53] = LOAD(8), [532] = LOAD(8),
    [215] = STORE(1), [247] = STORE(1), [407] = STORE(2), [439] = STORE(2), [918] = STORE(2),
    [151] = STORE(4), [183] = STORE(4), [662] = STORE(4),
    [149] = STORE(8), [181] = STORE(8), [660] = STORE(8),
    /* Floating point */
    [535] = LOAD_VECTOR(4, 0), [567] = LOAD_VECTOR(4, 0), [855] = LOAD_VECTOR(4, 0),
    [887] = LOAD_VECTOR(4, 0), [599] = LOAD_VECTOR(8, 0), [631] = LOAD_VECTOR(8, 0),
    [791] = LOAD_VECTOR(16, 0),
    [663] = STORE_VECTOR(4, 0), [695] = STORE_VECTOR(4, 0), [983] = STORE_VECTOR(4, 0),
    [727] = STORE_VECTOR(8, 0), [759] = STORE_VECTOR(8, 0), [919] = STORE_VECTOR(16, 0),
    /* VMX, and dcbz */
    [7] = LOAD_VECTOR(1, 0), [39] = LOAD_VECTOR(2, ALIGNED), [71] = LOAD_VECTOR(4, ALIGNED),
    [103] = LOAD_VECTOR(16, ALIGNED), [359] = LOAD_VECTOR(16, ALIGNED),
    [135] = STORE_VECTOR(1, 0), [167] = STORE_VECTOR(2, ALIGNED), [199] = STORE_VECTOR(4, ALIGNED),
    [231] = STORE_VECTOR(16, ALIGNED), [487] = STORE_VECTOR(16, ALIGNED),
    [1014] = STORE_VECTOR(128, ALIGNED),
    /* VSX */
    [781] = LOAD_VECTOR(1, 0), [813] = LOAD_VECTOR(2, 0), [12] = LOAD_VECTOR(4, 0),
    [76] = LOAD_VECTOR(4, 0), [524] = LOAD_VECTOR(4, 0), [364] = LOAD_VECTOR(4, 0),
    [588] = LOAD_VECTOR(8, 0), [332] = LOAD_VECTOR(8, 0), [780] = LOAD_VECTOR(16, 0),
    [844] = LOAD_VECTOR(16, 0), [268] = LOAD_VECTOR(16, 0), [812] = LOAD_VECTOR(16, 0),
    [876] = LOAD_VECTOR(16, 0), [269] = LOAD_VECTOR(16, COUNTED), [301] = LOAD_VECTOR(16, COUNTED),
    [909] = STORE_VECTOR(1, 0), [941] = STORE_VECTOR(2, 0), [140] = STORE_VECTOR(4, 0),
    [652] = STORE_VECTOR(4, 0), [716] = STORE_VECTOR(8, 0), [908] = STORE_VECTOR(16, 0),
    [972] = STORE_VECTOR(16, 0), [396] = STORE_VECTOR(16, 0), [940] = STORE_VECTOR(16, 0),
    [1004] = STORE_VECTOR(16, 0), [397] = STORE_VECTOR(16, COUNTED),
    [429] = STORE_VECTOR(16, COUNTED),
    /* Reservations */
    [52] = RESERVE(1), [116] = RESERVE(2), [20] = RESERVE(4), [84] = RESERVE(8), [276] = RESERVE(16),
    [694] = CONDITIONAL(1, 215), [726] = CONDITIONAL(2, 407), [150] = CONDITIONAL(4, 151),
    [214] = CONDITIONAL(8, 149), [182] = CONDITIONAL(16, 0),
    /* Barriers, cache hints and flushes; the return-address hashes, whose key is secret */
    [598] = ONLY(DROP), [854] = ONLY(DROP), [54] = ONLY(DROP), [86] = ONLY(DROP),
    [982] = ONLY(DROP), [278] = ONLY(DROP), [246] = ONLY(DROP), [22] = ONLY(DROP),
    [722] = ONLY(DROP), [754] = ONLY(DROP),
    /* wait */
    [30] = ONLY(PAUSE), [62] = ONLY(PAUSE),
    /* Transactions */
    [654] = ONLY(INVALID), [686] = ONLY(INVALID), [718] = ONLY(INVALID), [750] = ONLY(INVALID),
    [782] = ONLY(INVALID), [814] = ONLY(INVALID), [846] = ONLY(INVALID), [878] = ONLY(INVALID),
    [910] = ONLY(INVALID),
    /* Strings, atomic memory operations, copy and paste, the branch history */
    [533] = ONLY(INVALID), [597] = ONLY(INVALID), [661] = ONLY(INVALID), [725] = ONLY(INVALID),
    [582] = ONLY(INVALID), [614] = ONLY(INVALID), [710] = ONLY(INVALID), [742] = ONLY(INVALID),
    [774] = ONLY(INVALID), [838] = ONLY(INVALID), [902] = ONLY(INVALID), [302] = ONLY(INVALID),
    /* POWER10's byte reversals, which JVMs try in order to detect it; its pairs and short stores */
    [155] = ONLY(INVALID), [187] = ONLY(INVALID), [219] = ONLY(INVALID), [333] = ONLY(INVALID),
    [461] = ONLY(INVALID), [141] = ONLY(INVALID), [173] = ONLY(INVALID), [205] = ONLY(INVALID),
    [237] = ONLY(INVALID)};
/* clang-format on */

static void mention(ArchInstruction *detail, unsigned position)
{
    detail->mentions |= 1U << field(detail->bits, position, 5);
}

static void describe_access(ArchInstruction *detail, const Form *form, bool is_indexed,
                            int64_t displacement)
{
    unsigned base = field(detail->bits, RA, 5);
    unsigned index = is_indexed ? field(detail->bits, RB, 5) : NO_REGISTER;
    if (form->flags & GENERAL)
        detail->mentions = (form->size > sizeof(uint64_t) ? 3U : 1U) << field(detail->bits, RT, 5);
    if (is_indexed && (base || form->flags & COUNTED))
        mention(detail, RB);
    if (form->flags & COUNTED)
        index = NO_REGISTER;
    if (!base) { /* it stands for zero */
        base = index;
        index = NO_REGISTER;
    }
    if (base != NO_REGISTER && !(detail->mentions >> base & 1) && !(form->flags & ALIGNED))
        detail->movable = (uint8_t)base;
    detail->mentions |= base == NO_REGISTER ? 0 : 1U << base;
    Operand *operand = form->flags & ALIGNED
                           ? add_block_operand(detail, base, form->size, form->touches)
                           : add_operand(detail, base, displacement, form->size, form->touches);
    operand->index = (uint8_t)index;
    operand->is_vague |= form->flags & COUNTED;
}

/* stq has no indexed form, so it serves only where there is one register to the address. */
static void make_unconditional(ArchInstruction *detail, const Form *form)
{
    const Operand *operand = &detail->operands[0];
    if (form->plain)
        detail->bits = (detail->bits & ~(uint64_t)0x7ff) | (uint64_t)form->plain << 1;
    else if (operand->index == NO_REGISTER && operand->base)
        detail->bits = 0xf8000002 | (detail->bits & 31 << RT) | (uint64_t)operand->base << RA;
    else
        detail->treatment = TREAT_INVALID;
}

static void special_register(ArchInstruction *detail, bool reads)
{
    enum { DSCR = 3, VRSAVE = 256, TB = 268, TBU = 269, PVR = 287, PPR = 896, PPR32 = 898 };
    enum { POWER8 = 0x004d0200 };
    unsigned number = field(detail->bits, RA, 5) | field(detail->bits, RB, 5) << 5;
    detail->mentions = 1U << detail->reg;
    if (number == SPR_XER || number == SPR_LR || number == SPR_CTR || number == VRSAVE)
        return;
    bool is_hint = number == DSCR || number == PPR || number == PPR32;
    detail->treatment = is_hint ? TREAT_DROP : TREAT_INVALID;
    if (reads && (is_hint || number == PVR))
        set_constant(detail, detail->reg, is_hint ? 0 : POWER8);
    if (reads && (number == TB || number == TBU)) {
        detail->treatment = TREAT_ANSWER;
        detail->constant = (number == TB ? ASK_TIME_BASE : ASK_TIME_BASE_UPPER) + detail->reg;
    }
}

static void extended(Instruction *instruction)
{
    enum { MFTB = 371, DARN = 755, LOW_PRIORITY = 0x7c210b78, YIELD = 0x7f7bdb78 };
    ArchInstruction *detail = &instruction->detail;
    unsigned extension = field(detail->bits, 1, 10);
    const Form *form = &by_extension[extension];
    detail->treatment = form->treatment;
    detail->reg = (uint8_t)field(detail->bits, RT, 5);
    if (form->size) {
        describe_access(detail, form, true, 0);
        if (form->treatment == TREAT_STORE_CONDITIONAL)
            make_unconditional(detail, form);
    } else if (extension == XO_MFSPR || extension == XO_MTSPR || extension == MFTB) {
        special_register(detail, extension != XO_MTSPR);
    } else if (extension == DARN) {
        detail->treatment = TREAT_EMULATE;
        instruction->needs_entropy = true;
    } else if (detail->bits == LOW_PRIORITY || detail->bits == YIELD) {
        detail->treatment = TREAT_PAUSE;
    } else {
        mention(detail, RT);
        mention(detail, RA);
        mention(detail, RB);
    }
}

static void transfer(Instruction *instruction, Treatment treatment, bool has_options)
{
    ArchInstruction *detail = &instruction->detail;
    detail->treatment = treatment;
    detail->links = detail->bits & 1;
    detail->is_conditional = has_options && (field(detail->bits, RT, 5) & BO_ALWAYS) != BO_ALWAYS;
}

static void branch(Instruction *instruction, bool has_options)
{
    ArchInstruction *detail = &instruction->detail;
    uint64_t origin = field(detail->bits, 1, 1) ? 0 : instruction->pc;
    transfer(instruction, TREAT_DIRECT, has_options);
    instruction->target =
        origin + (uint64_t)signed_field(detail->bits, 2, has_options ? 14 : 24) * 4;
    if (detail->links && !detail->is_conditional && instruction->target == instruction->pc + 4)
        detail->treatment = TREAT_OWN;
}

static void control(Instruction *instruction)
{
    enum { ADDPCIS = 2, BCLR = 16, RFEBB = 146, ISYNC = 150, BCCTR = 528, BCTAR = 560 };
    ArchInstruction *detail = &instruction->detail;
    uint64_t word = detail->bits;
    unsigned extension = field(word, 1, 10);
    if (extension == BCLR || extension == BCCTR) {
        transfer(instruction, extension == BCLR ? TREAT_RETURN : TREAT_INDIRECT, true);
        detail->reg = extension == BCLR ? SPR_LR : SPR_CTR;
    } else if (extension % 32 == ADDPCIS) {
        uint64_t upper = (word & 0xffc1) | field(word, RA, 5) << 1;
        set_constant(detail, field(word, RT, 5),
                     instruction->pc + 4 + ((uint64_t)signed_field(upper, 0, 16) << 16));
    } else if (extension == ISYNC) {
        detail->treatment = TREAT_DROP;
    } else if (extension == BCTAR || extension == RFEBB) {
        detail->treatment = TREAT_INVALID;
    }
}

static void displaced(ArchInstruction *detail, unsigned opcode)
{
    enum { LQ = 56, FIRST_WITH_LOW_BITS = 57, LXV_OR_STXV = 61 };
    unsigned low = field(detail->bits, 0, 2);
    Form form = opcode > LQ ? by_low_bits[opcode - FIRST_WITH_LOW_BITS][low] : by_opcode[opcode];
    uint64_t unit = opcode > LQ ? 4 : 1;
    if (opcode == LQ || (opcode == LXV_OR_STXV && low == 1)) {
        unit = 16;
        form.touches = opcode != LQ && field(detail->bits, 2, 1) ? WRITES : READS;
    }
    detail->treatment = form.treatment;
    if (form.size)
        describe_access(detail, &form, false, signed_field(align_down(detail->bits, unit), 0, 16));
}

/* Most instructions could name a general register in any of these fields, as far as we know. */
static void computation(ArchInstruction *detail, unsigned opcode)
{
    enum { VMX = 4, RLWNM = 23, ROTATE = 30, SINGLE = 59, VSX = 60, DOUBLE = 63 };
    if (opcode == SINGLE || opcode == DOUBLE)
        return;
    mention(detail, RT);
    mention(detail, RA);
    if (opcode == VMX || opcode == RLWNM || opcode == VSX ||
        (opcode == ROTATE && field(detail->bits, 4, 1)))
        mention(detail, RB);
    if (opcode == VMX)
        mention(detail, RC);
}

size_t instruction_length(uint8_t first_byte)
{
    (void)first_byte;
    return 4;
}

void classify(const uint8_t *bytes, Instruction *instruction)
{
    enum { OP_SC = 17, OP_B = 18, OP_CONTROL = 19, SYSTEM_CALL = 0x44000002 };
    const uint64_t with_low_bits = (uint64_t)0x33 << 57;
    ArchInstruction *detail = &instruction->detail;
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    detail->bits = word;
    unsigned opcode = word >> 26;
    if (opcode == OP_EXTENDED)
        extended(instruction);
    else if (opcode == OP_BC || opcode == OP_B)
        branch(instruction, opcode == OP_BC);
    else if (opcode == OP_CONTROL)
        control(instruction);
    else if (opcode == OP_SC)
        detail->treatment = word == SYSTEM_CALL ? TREAT_SYSCALL : TREAT_INVALID;
    else if (word == NO_OPERATION)
        detail->treatment = TREAT_DROP;
    else if (by_opcode[opcode].size || by_opcode[opcode].treatment || with_low_bits >> opcode & 1)
        displaced(detail, opcode);
    else
        computation(detail, opcode);
}
