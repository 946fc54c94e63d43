/* Sorts instructions by how they are translated. Nearly all are copied; this finds the rest. */
#include "decode.h"

enum { PREFIX_DS = 0x3e, PREFIX_GS = 0x65, MODRM_RIP_RELATIVE = 5, SEGMENT_FS = 4 };

static const uint8_t treatments[ZYDIS_MNEMONIC_MAX_VALUE + 1] = {
    [ZYDIS_MNEMONIC_NOP] = TREAT_DROP,
    [ZYDIS_MNEMONIC_ENDBR64] = TREAT_DROP,
    [ZYDIS_MNEMONIC_JMP] = TREAT_JUMP,
    [ZYDIS_MNEMONIC_CALL] = TREAT_CALL,
    [ZYDIS_MNEMONIC_RET] = TREAT_RETURN,
    [ZYDIS_MNEMONIC_SYSCALL] = TREAT_SYSCALL,
    [ZYDIS_MNEMONIC_PAUSE] = TREAT_PAUSE,
    [ZYDIS_MNEMONIC_INT3] = TREAT_TRAP,
    [ZYDIS_MNEMONIC_INT1] = TREAT_TRAP,
    [ZYDIS_MNEMONIC_HLT] = TREAT_FAULT,
    [ZYDIS_MNEMONIC_UD0] = TREAT_FAULT,
    [ZYDIS_MNEMONIC_UD1] = TREAT_FAULT,
    [ZYDIS_MNEMONIC_UD2] = TREAT_FAULT,

    [ZYDIS_MNEMONIC_CPUID] = TREAT_ASK + ASK_CPUID,
    [ZYDIS_MNEMONIC_XGETBV] = TREAT_ASK + ASK_XGETBV,
    [ZYDIS_MNEMONIC_RDTSC] = TREAT_ASK + ASK_RDTSC,
    [ZYDIS_MNEMONIC_RDTSCP] = TREAT_ASK + ASK_RDTSCP,
    [ZYDIS_MNEMONIC_XSAVE] = TREAT_ASK + ASK_XSAVE,
    [ZYDIS_MNEMONIC_XSAVE64] = TREAT_ASK + ASK_XSAVE,
    [ZYDIS_MNEMONIC_XSAVEOPT] = TREAT_ASK + ASK_XSAVE,
    [ZYDIS_MNEMONIC_XSAVEOPT64] = TREAT_ASK + ASK_XSAVE,
    [ZYDIS_MNEMONIC_FXSAVE] = TREAT_ASK + ASK_FXSAVE,
    [ZYDIS_MNEMONIC_FXSAVE64] = TREAT_ASK + ASK_FXSAVE,
    [ZYDIS_MNEMONIC_FNSTENV] = TREAT_ASK + ASK_SCRUB_X87,
    [ZYDIS_MNEMONIC_FNSAVE] = TREAT_ASK + ASK_SCRUB_X87,

    [ZYDIS_MNEMONIC_RDRAND] = TREAT_EMULATE,
    [ZYDIS_MNEMONIC_RDSEED] = TREAT_EMULATE,
    [ZYDIS_MNEMONIC_RDPID] = TREAT_EMULATE,
    [ZYDIS_MNEMONIC_LSL] = TREAT_EMULATE,

    /* Features that cpu.c hides, and ways to leave the cache or to move gs, which is ours. */
    [ZYDIS_MNEMONIC_XBEGIN] = TREAT_INVALID,
    [ZYDIS_MNEMONIC_XSAVEC] = TREAT_INVALID,
    [ZYDIS_MNEMONIC_XSAVEC64] = TREAT_INVALID,
    [ZYDIS_MNEMONIC_RDPRU] = TREAT_INVALID,
    [ZYDIS_MNEMONIC_RDPKRU] = TREAT_INVALID,
    [ZYDIS_MNEMONIC_WRPKRU] = TREAT_INVALID,
    [ZYDIS_MNEMONIC_TPAUSE] = TREAT_INVALID,
    [ZYDIS_MNEMONIC_UMWAIT] = TREAT_INVALID,
    [ZYDIS_MNEMONIC_MWAITX] = TREAT_INVALID,
    [ZYDIS_MNEMONIC_RDGSBASE] = TREAT_INVALID,
    [ZYDIS_MNEMONIC_WRGSBASE] = TREAT_INVALID,
    [ZYDIS_MNEMONIC_WRFSBASE] = TREAT_INVALID,
    [ZYDIS_MNEMONIC_LFS] = TREAT_INVALID,
    [ZYDIS_MNEMONIC_LGS] = TREAT_INVALID,
    [ZYDIS_MNEMONIC_SYSENTER] = TREAT_INVALID,
    [ZYDIS_MNEMONIC_IRET] = TREAT_INVALID,
    [ZYDIS_MNEMONIC_IRETD] = TREAT_INVALID,
    [ZYDIS_MNEMONIC_IRETQ] = TREAT_INVALID,

    /* A kernel may make each of these fault, and they tell the core or the time. */
    [ZYDIS_MNEMONIC_INT] = TREAT_PRIVILEGED,
    [ZYDIS_MNEMONIC_RDPMC] = TREAT_PRIVILEGED,
    [ZYDIS_MNEMONIC_SGDT] = TREAT_PRIVILEGED,
    [ZYDIS_MNEMONIC_SIDT] = TREAT_PRIVILEGED,
};

static bool decode_summary(const uint8_t *bytes, size_t available, ZydisDecodedInstruction *summary,
                           bool *truncated)
{
    static ZydisDecoder decoder;
    static bool ready;
    if (!ready) {
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
        ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
        ready = true;
    }
    ZyanStatus status = ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, available, summary);
    *truncated = status == ZYDIS_STATUS_NO_MORE_DATA;
    return ZYAN_SUCCESS(status);
}

static Treatment treatment_of(const ZydisDecodedInstruction *summary)
{
    Treatment treatment = treatments[summary->mnemonic];
    uint8_t opcode = summary->opcode;
    if (summary->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY)
        return treatment;
    if (summary->opcode_map == ZYDIS_OPCODE_MAP_0F) {
        if ((opcode & 0xf0) == 0x80)
            return TREAT_BRANCH;
        return opcode == 0xa1 || opcode == 0xa9 ? TREAT_INVALID : treatment; /* pop fs, pop gs */
    }
    if (summary->opcode_map != ZYDIS_OPCODE_MAP_DEFAULT)
        return treatment;
    if ((opcode & 0xf0) == 0x70)
        return TREAT_BRANCH;
    if ((opcode & 0xfc) == 0xe0)
        return TREAT_COUNTED_BRANCH;
    if (opcode == 0xca || opcode == 0xcb ||
        (opcode == 0x8e && summary->raw.modrm.reg >= SEGMENT_FS))
        return TREAT_INVALID; /* far returns; mov to fs or gs */
    if (opcode == 0xcd && summary->raw.imm[0].value.u == 3)
        return TREAT_TRAP;
    if (opcode == 0xff && treatment != TREAT_COPY) /* an odd /reg makes it a far transfer */
        return summary->raw.modrm.reg & 1 ? TREAT_INVALID : treatment + 1;
    return treatment;
}

static const uint8_t flows[TREAT_ASK + ASK_SCRUB_X87 + 1] = {
    [TREAT_BRANCH] = FLOW_BRANCH,      [TREAT_COUNTED_BRANCH] = FLOW_BRANCH,
    [TREAT_JUMP] = FLOW_JUMP,          [TREAT_CALL] = FLOW_CALL,
    [TREAT_CALL_INDIRECT] = FLOW_CALL, [TREAT_JUMP_INDIRECT] = FLOW_END,
    [TREAT_RETURN] = FLOW_END,         [TREAT_TRAP] = FLOW_END,
    [TREAT_FAULT] = FLOW_END,          [TREAT_INVALID] = FLOW_END,
    [TREAT_PRIVILEGED] = FLOW_END,
};

enum { MAY_ACCESS = 1, NEEDS_ENTROPY = 2, HAS_GS_PREFIX = 4 };

/* What Zydis has said of the instructions that begin with some bytes. */
typedef struct {
    uint8_t length; /* 0 if more bytes are needed */
    uint8_t treatment;
    uint8_t opcode_offset;
    uint8_t modrm_offset;
    uint8_t rip_displacement_offset;
    uint8_t distance_size; /* of a direct transfer's, which is its last bytes */
    uint8_t traits;
    uint8_t known_by; /* how many bytes */
} Shape;

/* A shape of no length means that the instruction runs past `available`. */
static Shape shape_from_zydis(const uint8_t *bytes, size_t available)
{
    ZydisDecodedInstruction summary;
    bool truncated;
    if (!decode_summary(bytes, available, &summary, &truncated))
        return (Shape){.length = truncated ? 0 : (uint8_t)smaller(available, ARCH_MAX_INSTRUCTION),
                       .treatment = TREAT_INVALID};
    Treatment treatment = treatment_of(&summary);
    const ZydisDecodedInstructionRaw *raw = &summary.raw;
    bool has_memory = summary.attributes & ZYDIS_ATTRIB_HAS_MODRM && raw->modrm.mod != 3;
    bool is_relative = has_memory && raw->modrm.mod == 0 && raw->modrm.rm == MODRM_RIP_RELATIVE;
    bool is_random =
        summary.mnemonic == ZYDIS_MNEMONIC_RDRAND || summary.mnemonic == ZYDIS_MNEMONIC_RDSEED;
    bool number_matters = summary.mnemonic == ZYDIS_MNEMONIC_INT ||
                          summary.encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW;
    return (Shape){.length = summary.length,
                   .treatment = (uint8_t)treatment,
                   .opcode_offset = raw->prefix_count,
                   .modrm_offset = raw->modrm.offset,
                   .rip_displacement_offset = is_relative ? raw->disp.offset : 0,
                   .distance_size = raw->imm[0].is_relative ? raw->imm[0].size / 8 : 0,
                   .traits = (has_memory && treatment == TREAT_COPY ? MAY_ACCESS : 0) |
                             (is_random ? NEEDS_ENTROPY : 0) |
                             (memchr(bytes, PREFIX_GS, raw->prefix_count) ? HAS_GS_PREFIX : 0),
                   .known_by = number_matters                 ? summary.length
                               : has_memory && raw->modrm.mod ? raw->modrm.offset + 1
                               : raw->disp.size               ? raw->disp.offset
                               : raw->imm[0].size             ? raw->imm[0].offset
                                                              : summary.length};
}

/* Most bytes change nothing in a shape, so a JVM's million instructions begin in only some
 * thousands of ways. They are remembered in a trie, which is much quicker than asking again. */
static Shape shape_of(const uint8_t *bytes, size_t available)
{
    enum { MAX_NODES = 1 << 13, MAX_SHAPES = 1 << 11 };
    static uint16_t nodes[MAX_NODES][256]; /* 0, another node, or MAX_NODES plus a shape */
    static Shape shapes[MAX_SHAPES];
    static uint16_t node_count = 1, shape_count;
    uint16_t *link = &nodes[0][bytes[0]];
    size_t depth = 1;
    while (*link && *link < MAX_NODES && depth < available)
        link = &nodes[*link][bytes[depth++]];
    if (*link >= MAX_NODES)
        return shapes[*link - MAX_NODES].length <= available ? shapes[*link - MAX_NODES]
                                                             : (Shape){0};
    Shape shape = shape_from_zydis(bytes, available);
    if (*link || shape.known_by < depth || node_count + shape.known_by > MAX_NODES ||
        shape_count == MAX_SHAPES)
        return shape;
    for (; depth < shape.known_by; depth++) {
        *link = node_count;
        link = &nodes[node_count++][bytes[depth]];
    }
    uint16_t index = 0;
    for (shapes[shape_count] = shape; memcmp(&shapes[index], &shape, sizeof shape) != 0;)
        index++;
    shape_count += index == shape_count;
    *link = MAX_NODES + index;
    return shape;
}

static int64_t distance_of(const uint8_t *end, size_t size)
{
    int32_t wide = 0;
    if (size == sizeof wide)
        memcpy(&wide, end - sizeof wide, sizeof wide);
    return size == 1 ? (int8_t)end[-1] : wide;
}

bool arch_decode(const uint8_t *bytes, size_t available, uint64_t pc, Instruction *instruction)
{
    Shape shape = available ? shape_of(bytes, available) : (Shape){0};
    if (!shape.length)
        return false;
    *instruction = (Instruction){
        .pc = pc,
        .target =
            pc + shape.length + (uint64_t)distance_of(bytes + shape.length, shape.distance_size),
        .length = shape.length,
        .flow = flows[shape.treatment],
        .likely_data = !shape.known_by || (shape.length == 2 && !bytes[0] && !bytes[1]),
        .may_access = shape.traits & MAY_ACCESS,
        .needs_entropy = shape.traits & NEEDS_ENTROPY,
        .detail = {.treatment = shape.treatment,
                   .opcode_offset = shape.opcode_offset,
                   .modrm_offset = shape.modrm_offset,
                   .rip_displacement_offset = shape.rip_displacement_offset}};
    ArchInstruction *detail = &instruction->detail;
    if (available >= sizeof detail->bytes) /* a copy of a fixed size needs no call */
        memcpy(detail->bytes, bytes, sizeof detail->bytes);
    else
        memcpy(detail->bytes, bytes, shape.length);
    /* The program's gs base is always 0, which is what ds gives. */
    for (unsigned i = 0; shape.traits & HAS_GS_PREFIX && i < shape.opcode_offset; i++)
        if (detail->bytes[i] == PREFIX_GS)
            detail->bytes[i] = PREFIX_DS;
    return true;
}

void decode_fully(const Instruction *instruction, FullDecode *full)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, instruction->detail.bytes,
                                             instruction->length, &full->summary, full->operands)))
        fail("cannot decode the instruction at %#lx", instruction->pc);
}

const ZydisDecodedOperand *memory_operand(const FullDecode *full)
{
    for (unsigned i = 0; i < full->summary.operand_count_visible; i++)
        if (full->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
            return &full->operands[i];
    return NULL;
}

int general_register(ZydisRegister part)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
    return ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64 ? ZydisRegisterGetId(whole) : -1;
}

/* A guard needs the one range that the instruction writes, known before it runs. */
bool arch_can_guard(const Instruction *instruction)
{
    if (!instruction->may_access)
        return false;
    FullDecode full;
    decode_fully(instruction, &full);
    const ZydisDecodedOperand *memory = memory_operand(&full);
    return memory && memory->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
           memory->mem.type == ZYDIS_MEMOP_TYPE_MEM && memory->mem.segment != ZYDIS_REGISTER_FS &&
           full.summary.address_width == 64 && memory->size >= 8 &&
           full.summary.meta.category != ZYDIS_CATEGORY_BITBYTE &&
           full.summary.mnemonic != ZYDIS_MNEMONIC_POP;
}

void arch_emulate(Registers *registers, const Instruction *instruction, uint64_t value)
{
    enum { CARRY = 0x1, ZERO = 0x40, ARITHMETIC_FLAGS = 0x8d5, CPU_NUMBER_SELECTOR = 0x7b };
    FullDecode full;
    decode_fully(instruction, &full);
    registers->pc += instruction->length;
    if (instruction->needs_entropy)
        registers->flags = (registers->flags & ~(uint64_t)ARITHMETIC_FLAGS) | CARRY;
    if (full.summary.mnemonic == ZYDIS_MNEMONIC_LSL) {
        const ZydisDecodedOperand *selector = &full.operands[1];
        registers->flags &= ~(uint64_t)ZERO;
        if (selector->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            (uint16_t)registers->general[general_register(selector->reg.value)] !=
                CPU_NUMBER_SELECTOR)
            return;
        registers->flags |= ZERO;
    }
    uint64_t *result = &registers->general[general_register(full.operands[0].reg.value)];
    if (full.operands[0].size == 16)
        *result = (*result & ~(uint64_t)UINT16_MAX) | (uint16_t)value;
    else
        *result = full.operands[0].size == 32 ? (uint32_t)value : value;
}
