/* Which memory an instruction touches: roughly, in translated code, and exactly, in the tracer. */
#include "arch/common/filter.h"
#include "assemble.h"
#include "decode.h"

enum { DIRECTION_FLAG = 0x400 };

typedef struct {
    ZydisDecodedOperand memory;
    uint32_t size; /* 0 if the operand does not say where it is */
    unsigned touches;
    bool is_certain;
    bool repeats;
    bool by_kernel;
} Operand;

typedef struct {
    Operand items[MAX_DATA_ACCESSES];
    size_t count;
    unsigned address_width;
} Operands;

/* Scatters and gathers, bit strings, table look-ups, and nested frames. */
static bool hides_address(const FullDecode *full, const ZydisDecodedOperand *memory)
{
    ZydisMnemonic mnemonic = full->summary.mnemonic;
    bool is_bit_test = mnemonic == ZYDIS_MNEMONIC_BT || mnemonic == ZYDIS_MNEMONIC_BTS ||
                       mnemonic == ZYDIS_MNEMONIC_BTR || mnemonic == ZYDIS_MNEMONIC_BTC;
    return memory->mem.type == ZYDIS_MEMOP_TYPE_VSIB || mnemonic == ZYDIS_MNEMONIC_XLAT ||
           mnemonic == ZYDIS_MNEMONIC_ENTER ||
           (is_bit_test && full->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER);
}

static Operand describe(const FullDecode *full, const ZydisDecodedOperand *memory)
{
    const ZydisDecodedInstruction *summary = &full->summary;
    bool writes = memory->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    Operand operand = {
        .memory = *memory,
        .size = memory->size / 8,
        .touches = (writes ? TOUCH_WRITE : 0) |
                   (memory->actions & ZYDIS_OPERAND_ACTION_MASK_READ ? TOUCH_READ : 0),
        .repeats = summary->attributes &
                   (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)};
    bool is_masked = summary->avx.mask.reg > ZYDIS_REGISTER_K0 ||
                     strstr(ZydisMnemonicGetString(summary->mnemonic), "maskmov");
    bool is_conditional = memory->actions & ZYDIS_OPERAND_ACTION_CONDWRITE;
    /* A repeated comparison may end early; a repeated move never does. */
    operand.is_certain = operand.repeats ? summary->attributes & ZYDIS_ATTRIB_HAS_REP
                                         : !is_masked && !is_conditional;
    /* A push and a pop each move rsp before they store. */
    if (writes && memory->mem.base == ZYDIS_REGISTER_RSP) {
        if (memory->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN)
            operand.memory.mem.disp.value = -(int64_t)operand.size;
        else if (summary->mnemonic == ZYDIS_MNEMONIC_POP)
            operand.memory.mem.disp.value += operand.size;
    }
    if (summary->meta.category == ZYDIS_CATEGORY_XSAVE ||
        summary->meta.category == ZYDIS_CATEGORY_XSAVEOPT) {
        operand.size = ARCH_VECTOR_STATE_SIZE;
        operand.is_certain = false;
    }
    if (hides_address(full, memory)) {
        operand.size = 0;
        operand.is_certain = false;
    }
    return operand;
}

static Operand answered_through(ZydisRegister pointer)
{
    return (Operand){.memory.mem.base = pointer,
                     .size = LARGEST_ANSWER,
                     .touches = TOUCH_WRITE,
                     .by_kernel = true};
}

static Operands operands_of(const Instruction *instruction)
{
    Treatment treatment = instruction->detail.treatment;
    if (treatment == TREAT_SYSCALL)
        return (Operands){
            {answered_through(ZYDIS_REGISTER_RDI), answered_through(ZYDIS_REGISTER_RSI)}, 2, 64};
    Operands found = {.count = 0};
    if (treatment == TREAT_DROP || treatment == TREAT_BRANCH || treatment == TREAT_JUMP ||
        (treatment >= TREAT_TRAP && treatment <= TREAT_EMULATE))
        return found;
    FullDecode full;
    decode_fully(instruction, &full);
    found.address_width = full.summary.address_width;
    if (full.summary.meta.category == ZYDIS_CATEGORY_PREFETCH)
        return found;
    for (unsigned i = 0; i < full.summary.operand_count && found.count < MAX_DATA_ACCESSES; i++) {
        const ZydisDecodedOperand *memory = &full.operands[i];
        if (memory->type == ZYDIS_OPERAND_TYPE_MEMORY && memory->mem.type != ZYDIS_MEMOP_TYPE_AGEN)
            found.items[found.count++] = describe(&full, memory);
    }
    return found;
}

/* With the program's rcx in place and saved: replaces it with the operand's address. */
static void address_to_rcx(Emitter *emitter, const Instruction *instruction, const Operand *operand)
{
    load_address(emitter, RCX, instruction, &operand->memory);
    if (operand->memory.mem.segment != ZYDIS_REGISTER_FS)
        return;
    save(emitter, R11, SLOT_R11);
    load(emitter, R11, MAILBOX_FIELD(registers.tls));
    PUT(emitter, 0x4a, 0x8d, 0x0c, 0x19); /* lea rcx, [rcx + r11] */
    load(emitter, R11, SLOT_R11);
}

/* Returns the jump that is taken on a miss. */
static uint32_t look_up(Emitter *emitter, unsigned table)
{
    look_up_rcx(emitter, WINDOW_ACCESS_FILTER + table * TABLE_SIZE, table < TABLE_LOW);
    return skip(emitter, OP_JRCXZ);
}

static void check_single(Emitter *emitter, const Instruction *instruction, const Operand *operand)
{
    address_to_rcx(emitter, instruction, operand);
    uint32_t far_off = look_up(emitter, TABLE_HIGH);
    load(emitter, RCX, SLOT_RCX);
    address_to_rcx(emitter, instruction, operand);
    uint32_t beside = look_up(emitter, low_table_for(operand->size));
    leave(emitter, GATE_EMULATE, instruction->pc);
    land(emitter, far_off);
    land(emitter, beside);
}

static void check_repeated(Emitter *emitter, const Instruction *instruction, const Operand *operand)
{
    PUT(emitter, 0x66, 0xb9, 0, 0); /* mov cx, 0 */
    uint32_t short_count = skip(emitter, OP_JRCXZ);
    uint32_t long_count = skip(emitter, OP_JMP_SHORT);
    land(emitter, short_count);
    address_to_rcx(emitter, instruction, operand);
    uint32_t far_off = look_up(emitter, TABLE_WITHIN_REACH);
    land(emitter, long_count);
    leave(emitter, GATE_EMULATE, instruction->pc);
    land(emitter, far_off);
}

void arch_emit_access_check(Emitter *emitter, const Instruction *instruction, unsigned touches)
{
    Operands operands = operands_of(instruction);
    for (const Operand *operand = operands.items; operand < operands.items + operands.count;
         operand++) {
        if (!(operand->touches & touches))
            continue;
        save(emitter, RCX, SLOT_RCX);
        if (!operand->size) {
            leave(emitter, GATE_EMULATE, instruction->pc);
            return;
        }
        (operand->repeats ? check_repeated : check_single)(emitter, instruction, operand);
        load(emitter, RCX, SLOT_RCX);
    }
}

static uint64_t value_of(const Registers *registers, ZydisRegister part)
{
    int number = general_register(part);
    return number < 0 ? 0 : registers->general[number];
}

static DataAccess locate(const Instruction *instruction, const Registers *registers,
                         const Operand *operand, uint64_t address_mask)
{
    const ZydisDecodedOperandMem *memory = &operand->memory.mem;
    DataAccess access = {0, UINT64_MAX, operand->touches, operand->is_certain, operand->by_kernel};
    if (!operand->size)
        return access;
    uint64_t address = memory->base == ZYDIS_REGISTER_RIP || memory->base == ZYDIS_REGISTER_EIP
                           ? rip_relative_address(instruction)
                           : value_of(registers, memory->base) + (uint64_t)memory->disp.value +
                                 value_of(registers, memory->index) * memory->scale;
    if (memory->base != ZYDIS_REGISTER_RSP)
        address &= address_mask;
    address += memory->segment == ZYDIS_REGISTER_FS ? registers->tls : 0;
    uint64_t count = operand->repeats ? registers->general[RCX] & address_mask : 1;
    uint64_t size = smaller(count, ARCH_USER_LIMIT) * operand->size;
    if (operand->repeats && registers->flags & DIRECTION_FLAG) {
        access.end = address + operand->size;
        access.start = access.end - smaller(size, access.end);
    } else {
        access.start = address;
        access.end = saturating_add(address, size);
    }
    return access;
}

size_t arch_accesses(const Instruction *instruction, const Registers *registers,
                     DataAccess accesses[MAX_DATA_ACCESSES])
{
    Operands operands = operands_of(instruction);
    uint64_t address_mask = operands.address_width == 32 ? UINT32_MAX : UINT64_MAX;
    for (size_t i = 0; i < operands.count; i++)
        accesses[i] = locate(instruction, registers, &operands.items[i], address_mask);
    return operands.count;
}
