/* Copies instructions whose memory operand must move: RIP-relative ones, which now run at another
 * address, and guarded stores, which may have to write through an alias. */
#include "assemble.h"
#include "decode.h"

uint64_t rip_relative_address(const Instruction *instruction)
{
    int32_t displacement;
    memcpy(&displacement, instruction->detail.bytes + instruction->detail.rip_displacement_offset,
           sizeof displacement);
    return instruction->pc + instruction->length + (uint64_t)(int64_t)displacement;
}

static void encode(Emitter *emitter, const ZydisEncoderRequest *request, uint64_t pc)
{
    ZyanUSize size = ARCH_MAX_INSTRUCTION;
    if (!ZYAN_SUCCESS(
            ZydisEncoderEncodeInstruction(request, emitter->bytes + emitter->size, &size)))
        fail("cannot translate the instruction at %#lx", pc);
    emitter->size += (uint32_t)size;
}

/* Only registers that need no REX prefix, which an instruction that names ah cannot take. */
static int spare_register(const FullDecode *full)
{
    unsigned used = 0;
    for (unsigned i = 0; i < full->summary.operand_count; i++) {
        const ZydisDecodedOperand *operand = &full->operands[i];
        int number = operand->type == ZYDIS_OPERAND_TYPE_REGISTER
                         ? general_register(operand->reg.value)
                         : -1;
        if (number >= 0)
            used |= 1U << number;
    }
    return __builtin_ctz(~used & (1U << RBX | 1U << RBP | 1U << RSI | 1U << RDI));
}

/* The instruction with [spare] for its memory operand. A null `address` means the mailbox's. */
static void emit_through_spare(Emitter *emitter, const Instruction *instruction,
                               const FullDecode *full, const uint64_t *address)
{
    int spare = spare_register(full);
    save(emitter, spare, SLOT_SPARE);
    if (address)
        load_constant(emitter, spare, *address);
    else
        load(emitter, spare, MAILBOX_FIELD(operand));
    ZydisEncoderRequest request;
    ZydisEncoderDecodedInstructionToEncoderRequest(&full->summary, full->operands,
                                                   full->summary.operand_count_visible, &request);
    request.address_size_hint = ZYDIS_ADDRESS_SIZE_HINT_NONE;
    for (ZydisEncoderOperand *operand = request.operands;
         operand < request.operands + request.operand_count; operand++)
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            operand->mem.base = ZydisRegisterEncode(ZYDIS_REGCLASS_GPR64, (ZyanU8)spare);
            operand->mem.index = ZYDIS_REGISTER_NONE;
            operand->mem.scale = 0;
            operand->mem.displacement = 0;
            if (request.mnemonic == ZYDIS_MNEMONIC_LEA) /* its size is that of the address */
                operand->mem.size = sizeof(uint64_t);
        }
    mark(emitter, (Mark){instruction->pc, (uint32_t)(spare + 1) << BORROWED_SPARE_SHIFT, false});
    encode(emitter, &request, instruction->pc);
    load(emitter, spare, SLOT_SPARE);
}

static void emit_distant(Emitter *emitter, const Instruction *instruction, uint64_t address)
{
    FullDecode full;
    decode_fully(instruction, &full);
    if (full.summary.mnemonic == ZYDIS_MNEMONIC_LEA && full.summary.operand_width == 64)
        load_constant(emitter, general_register(full.operands[0].reg.value), address);
    else
        emit_through_spare(emitter, instruction, &full, &address);
}

void emit_copy(Emitter *emitter, const Instruction *instruction)
{
    unsigned displacement_at = instruction->detail.rip_displacement_offset;
    uint64_t address = displacement_at ? rip_relative_address(instruction) : 0;
    if (displacement_at && !within_reach(emitter, address)) {
        emit_distant(emitter, instruction, address);
        return;
    }
    mark(emitter, (Mark){.pc = instruction->pc});
    uint8_t *copy = emitter->bytes + emitter->size;
    memcpy(copy, instruction->detail.bytes, sizeof instruction->detail.bytes); /* needs no call */
    emitter->size += instruction->length;
    if (displacement_at) {
        uint32_t displacement = (uint32_t)(address - (ARCH_WINDOW + here(emitter)));
        memcpy(copy + displacement_at, &displacement, sizeof displacement);
    }
}

void load_address(Emitter *emitter, int reg, const Instruction *instruction,
                  const ZydisDecodedOperand *memory)
{
    if (memory->mem.base == ZYDIS_REGISTER_RIP || memory->mem.base == ZYDIS_REGISTER_EIP) {
        load_constant(emitter, reg, rip_relative_address(instruction));
        return;
    }
    if (!memory->mem.base && !memory->mem.index) { /* it may have all 64 bits */
        load_constant(emitter, reg, (uint64_t)memory->mem.disp.value);
        return;
    }
    ZydisRegister part = memory->mem.base ? memory->mem.base : memory->mem.index;
    uint16_t address_size = ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, part) / 8;
    ZydisEncoderRequest request = {
        .machine_mode = ZYDIS_MACHINE_MODE_LONG_64,
        .mnemonic = ZYDIS_MNEMONIC_LEA,
        .operand_count = 2,
        .operands = {{.type = ZYDIS_OPERAND_TYPE_REGISTER,
                      .reg.value = ZydisRegisterEncode(ZYDIS_REGCLASS_GPR64, (ZyanU8)reg)},
                     {.type = ZYDIS_OPERAND_TYPE_MEMORY,
                      .mem = {memory->mem.base, memory->mem.index, memory->mem.scale,
                              memory->mem.disp.value, address_size}}}};
    encode(emitter, &request, instruction->pc);
}

void emit_operand_address(Emitter *emitter, const Instruction *instruction)
{
    FullDecode full;
    decode_fully(instruction, &full);
    load_address(emitter, R11, instruction, memory_operand(&full));
    save(emitter, R11, MAILBOX_FIELD(operand));
}

/* A filter sends most addresses straight to the plain store: memcpy is guarded too, once it has
 * written code. For the others the runtime decides where the bytes go. */
void emit_guarded_store(Emitter *emitter, const Instruction *instruction)
{
    FullDecode full;
    decode_fully(instruction, &full);
    const ZydisDecodedOperand *memory = memory_operand(&full);
    save(emitter, RCX, SLOT_RCX);
    load_address(emitter, RCX, instruction, memory);
    look_up_rcx(emitter, WINDOW_STORE_FILTER, true);
    uint32_t far_from_code = skip(emitter, OP_JRCXZ);

    load(emitter, RCX, SLOT_RCX);
    save(emitter, R11, SLOT_R11);
    load_address(emitter, R11, instruction, memory);
    save(emitter, R11, MAILBOX_FIELD(operand));
    save_constant(emitter, memory->size / 8, MAILBOX_FIELD(operand_size));
    visit_gate(emitter, GATE_STORE, instruction->pc);
    emit_through_spare(emitter, instruction, &full, NULL);
    uint32_t stored = skip(emitter, OP_JMP_SHORT);

    land(emitter, far_from_code);
    load(emitter, RCX, SLOT_RCX);
    emit_copy(emitter, instruction);
    land(emitter, stored);
}

void arch_emit_probe(Emitter *emitter, const Instruction *instruction)
{
    FullDecode full;
    decode_fully(instruction, &full);
    const ZydisDecodedOperand *memory = memory_operand(&full);
    bool calls = instruction->flow == FLOW_CALL;
    if (!calls && (!memory || memory->mem.type != ZYDIS_MEMOP_TYPE_MEM ||
                   memory->mem.base == ZYDIS_REGISTER_RSP ||
                   memory->mem.segment == ZYDIS_REGISTER_FS || full.summary.address_width != 64))
        return;
    save(emitter, RCX, SLOT_RCX);
    load(emitter, RCX, MAILBOX_FIELD(probed_as));
    uint32_t off = skip(emitter, OP_JRCXZ);
    load(emitter, RCX, SLOT_RCX);
    save(emitter, R11, SLOT_R11);
    uint32_t size = 0;
    if (!calls) {
        load_address(emitter, R11, instruction, memory);
        save(emitter, R11, MAILBOX_FIELD(operand));
        size = memory->size / 8 * 2 + (memory->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ? 1 : 0);
    }
    save_constant(emitter, size, MAILBOX_FIELD(operand_size));
    visit_gate(emitter, GATE_PROBE, instruction->pc);
    land(emitter, off);
    load(emitter, RCX, SLOT_RCX);
}
