/* Translates control flow, and counts ticks on it.
 *
 * Calls and returns stay real calls and returns, so that the processor predicts them. The address
 * that a call pushes is ours; the callee's prologue overwrites it with the program's. A return puts
 * ours back for an instant, and the landing after the call restores the program's.
 *
 * An indirect jump or call takes its destination from a table indexed by 16 bits of the target,
 * with the target in r11. The prologue that it reaches checks that it was the one meant. */
#include "arch/debug.h"
#include "assemble.h"
#include "decode.h"

static void link_to(Emitter *emitter, uint64_t pc, EntryKind kind)
{
    emitter->links[emitter->link_count++] = (Link){here(emitter), kind, pc};
    put32(emitter, 0);
}

void arch_emit_jump(Emitter *emitter, uint64_t pc)
{
    PUT(emitter, OP_JMP);
    link_to(emitter, pc, ENTRY_PLAIN);
}

void arch_aim_link(uint8_t *window, uint32_t site, uint32_t destination)
{
    uint32_t displacement = destination - (site + 4);
    memcpy(window + site, &displacement, sizeof displacement);
}

void arch_emit_padding(Emitter *emitter, uint32_t size)
{
    static const uint8_t nops[4][4] = {
        {0x90}, {0x66, 0x90}, {0x0f, 0x1f, 0x00}, {0x0f, 0x1f, 0x40, 0x00}};
    while (size) {
        uint32_t part = (uint32_t)smaller(size, COUNT_OF(nops));
        put(emitter, nops[part - 1], part);
        size -= part;
    }
}

/* With rcx saved. Leaves the ticks that remain in rcx, for a jrcxz. */
static void count_tick(Emitter *emitter)
{
    load(emitter, RCX, MAILBOX_FIELD(ticks_left));
    PUT(emitter, 0x48, 0x8d, 0x49, 0xff); /* lea rcx, [rcx - 1] */
    save(emitter, RCX, MAILBOX_FIELD(ticks_left));
}

void arch_emit_stub(Emitter *emitter, uint64_t pc, EntryKind kind)
{
    if (kind == ENTRY_PLAIN || kind == ENTRY_LOOP)
        save(emitter, RCX, SLOT_RCX);
    leave(emitter, kind, pc);
}

void arch_emit_pause(Emitter *emitter, uint64_t pc)
{
    save(emitter, RCX, SLOT_RCX);
    leave(emitter, GATE_EMULATE, pc);
}

static void check_target(Emitter *emitter, uint64_t pc, EntryKind kind)
{
    load_constant(emitter, RCX, 0 - pc);
    PUT(emitter, 0x4a, 0x8d, 0x0c, 0x19); /* lea rcx, [rcx + r11] */
    uint32_t matches = skip(emitter, OP_JRCXZ);
    jump_to_gate(emitter, kind);
    land(emitter, matches);
    load(emitter, R11, SLOT_R11);
}

static uint32_t emit_landing(Emitter *emitter, uint64_t pc)
{
    uint32_t entry = here(emitter);
    PUT(emitter, 0xc7, 0x44, 0x24, 0xf8); /* mov dword [rsp - 8], the lower half */
    put32(emitter, (uint32_t)pc);
    if (pc >> 32 != (uint64_t)ARCH_WINDOW >> 32) {
        PUT(emitter, 0xc7, 0x44, 0x24, 0xfc);
        put32(emitter, (uint32_t)(pc >> 32));
    }
    return entry;
}

uint32_t arch_emit_prologue(Emitter *emitter, uint64_t pc, EntryKind kind)
{
    if (kind == ENTRY_RETURN)
        return emit_landing(emitter, pc);
    bool ticks = kind != ENTRY_JUMP && kind != ENTRY_CALL_FORWARD;
    uint32_t spent = emitter->size; /* jrcxz reaches only 128 bytes, so its way out comes first */
    if (ticks)
        leave(emitter, GATE_TICKS_SPENT, pc);
    uint32_t entry = here(emitter);
    if ((int)kind < DISPATCHED_KINDS)
        check_target(emitter, pc, kind);
    if (kind == ENTRY_CALL_INDIRECT)
        load(emitter, RCX, MAILBOX_FIELD(scratch.return_address));
    if (kind == ENTRY_LOOP)
        save(emitter, RCX, SLOT_RCX);
    else if (kind != ENTRY_JUMP)
        PUT(emitter, 0x48, 0x89, 0x0c, 0x24); /* mov [rsp], rcx */
    if (ticks) {
        count_tick(emitter);
        uint8_t back = (uint8_t)(spent - (emitter->size + 2));
        PUT(emitter, OP_JRCXZ, back);
    }
    load(emitter, RCX, SLOT_RCX);
    return entry;
}

static void link_to_target(Emitter *emitter, const Instruction *instruction)
{
    link_to(emitter, instruction->target,
            instruction->target > instruction->pc ? ENTRY_PLAIN : ENTRY_LOOP);
}

static void emit_jump(Emitter *emitter, const Instruction *instruction)
{
    PUT(emitter, OP_JMP);
    link_to_target(emitter, instruction);
}

static void emit_branch(Emitter *emitter, const Instruction *instruction)
{
    const uint8_t *opcode = instruction->detail.bytes + instruction->detail.opcode_offset;
    PUT(emitter, 0x0f, 0x80 | ((opcode[0] == 0x0f ? opcode[1] : opcode[0]) & 15));
    link_to_target(emitter, instruction);
}

static void emit_counted_branch(Emitter *emitter, const Instruction *instruction)
{
    put(emitter, instruction->detail.bytes, instruction->length);
    uint32_t taken = emitter->size;
    uint32_t not_taken = skip(emitter, OP_JMP_SHORT);
    land(emitter, taken);
    emit_jump(emitter, instruction);
    land(emitter, not_taken);
}

static void emit_call(Emitter *emitter, const Instruction *instruction)
{
    save(emitter, RCX, SLOT_RCX);
    load_constant(emitter, RCX, instruction->pc + instruction->length);
    mark(emitter, (Mark){instruction->pc, BORROWED_RCX, false});
    PUT(emitter, OP_CALL);
    link_to(emitter, instruction->target,
            instruction->target > instruction->pc ? ENTRY_CALL_FORWARD : ENTRY_CALL_BACKWARD);
}

/* mov r11, the operand of an indirect jump or call: the same ModRM, under another opcode. */
static void load_operand(Emitter *emitter, const Instruction *instruction)
{
    enum { PREFIX_FS = 0x64, PREFIX_ADDRESS_SIZE = 0x67, REX_X_AND_B = 3, MODRM_REG = 0x38 };
    const ArchInstruction *detail = &instruction->detail;
    bool is_relative = detail->rip_displacement_offset != 0;
    uint64_t address = is_relative ? rip_relative_address(instruction) : 0;
    if (is_relative && !within_reach(emitter, address)) {
        load_constant(emitter, R11, address);
        PUT(emitter, 0x4d, 0x8b, 0x1b); /* mov r11, [r11] */
        return;
    }
    if (is_relative) {
        load(emitter, R11, address - ARCH_WINDOW);
        return;
    }
    uint8_t rex = 0;
    for (unsigned i = 0; i < detail->opcode_offset; i++) {
        uint8_t prefix = detail->bytes[i];
        if (prefix == PREFIX_FS || prefix == PREFIX_ADDRESS_SIZE)
            PUT(emitter, prefix);
        rex = (prefix & 0xf0) == 0x40 ? prefix & REX_X_AND_B : 0;
    }
    const uint8_t *modrm = detail->bytes + detail->modrm_offset;
    PUT(emitter, 0x4c | rex, 0x8b, (modrm[0] & ~MODRM_REG) | (R11 & 7) << 3);
    put(emitter, modrm + 1, instruction->length - detail->modrm_offset - 1U);
}

/* Borrows rcx and r11, and loads the transfer's target into r11. */
static void begin_indirect(Emitter *emitter, const Instruction *instruction)
{
    save(emitter, RCX, SLOT_RCX);
    save(emitter, R11, SLOT_R11);
    mark(emitter, (Mark){instruction->pc, BORROWED_RCX | BORROWED_R11, false});
    save_constant(emitter, here(emitter), MAILBOX_FIELD(transfer_source));
    if (instruction->detail.treatment == TREAT_RETURN)
        PUT(emitter, 0x4c, 0x8b, 0x1c, 0x24); /* mov r11, [rsp] */
    else
        load_operand(emitter, instruction);
}

static void put_dispatch_table(Emitter *emitter, EntryKind kind)
{
    put32(emitter, WINDOW_DISPATCH + kind * DISPATCH_SLOTS * sizeof(uint64_t));
}

static void dispatch(Emitter *emitter, EntryKind kind)
{
    bool is_call = kind == ENTRY_CALL_INDIRECT;
    if (emitter->one_off) {
        PUT(emitter, is_call ? OP_CALL : OP_JMP);
        put_relative(emitter, GATE_ADDRESS(kind) - ARCH_WINDOW, 0);
        return;
    }
    PUT(emitter, 0xb9, 0, 0, 0, 0);                        /* mov ecx, 0 */
    PUT(emitter, 0xf2, 0x41, 0x0f, 0x38, 0xf1, 0xcb);      /* crc32 ecx, r11d */
    PUT(emitter, 0x0f, 0xb7, 0xc9);                        /* movzx ecx, cx */
    PUT(emitter, 0x65, 0xff, is_call ? 0x14 : 0x24, 0xcd); /* call or jmp gs:[rcx * 8 + table] */
    put_dispatch_table(emitter, kind);
}

static void tick_and_dispatch_jump(Emitter *emitter)
{
    count_tick(emitter);
    uint32_t spent = skip(emitter, OP_JRCXZ);
    dispatch(emitter, ENTRY_JUMP);
    land(emitter, spent);
    jump_to_gate(emitter, GATE_TICKS_SPENT);
}

static void emit_jump_indirect(Emitter *emitter, const Instruction *instruction)
{
    begin_indirect(emitter, instruction);
    tick_and_dispatch_jump(emitter);
}

static void emit_call_indirect(Emitter *emitter, const Instruction *instruction)
{
    begin_indirect(emitter, instruction);
    load_constant(emitter, RCX, instruction->pc + instruction->length);
    save(emitter, RCX, MAILBOX_FIELD(scratch.return_address));
    dispatch(emitter, ENTRY_CALL_INDIRECT);
}

static uint32_t bytes_popped(const Instruction *instruction)
{
    const uint8_t *opcode = instruction->detail.bytes + instruction->detail.opcode_offset;
    return sizeof(uint64_t) + (opcode[0] == 0xc2 ? opcode[1] | (uint32_t)opcode[2] << 8 : 0);
}

static void emit_return(Emitter *emitter, const Instruction *instruction)
{
    if (!emitter->one_off && bytes_popped(instruction) == sizeof(uint64_t)) {
        mark(emitter, (Mark){instruction->pc, BORROWED_RCX | BORROWED_R11, true});
        save_constant(emitter, here(emitter), MAILBOX_FIELD(transfer_source));
        jump_to_gate(emitter, GATE_RETURN);
        return;
    }
    begin_indirect(emitter, instruction);
    PUT(emitter, 0x48, 0x8d, 0xa4, 0x24); /* lea rsp, [rsp + popped] */
    put32(emitter, bytes_popped(instruction));
    tick_and_dispatch_jump(emitter);
}

static void emit_gate_visit(Emitter *emitter, const Instruction *instruction)
{
    static const uint8_t gates[TREAT_ASK] = {[TREAT_SYSCALL] = GATE_SYSCALL,
                                             [TREAT_PAUSE] = GATE_SPIN_HINT,
                                             [TREAT_EMULATE] = GATE_EMULATE};
    save(emitter, RCX, SLOT_RCX);
    save(emitter, R11, SLOT_R11);
    visit_gate(emitter, gates[instruction->detail.treatment], instruction->pc);
}

static void emit_question(Emitter *emitter, const Instruction *instruction)
{
    unsigned question = instruction->detail.treatment - TREAT_ASK;
    if (question == ASK_SCRUB_X87)
        emit_copy(emitter, instruction);
    save(emitter, RCX, SLOT_RCX);
    save(emitter, R11, SLOT_R11);
    if (question >= ASK_XSAVE)
        emit_operand_address(emitter, instruction);
    save_constant(emitter, question, MAILBOX_FIELD(scratch.question));
    visit_gate(emitter, GATE_ANSWER, instruction->pc);
}

static void emit_trap(Emitter *emitter, const Instruction *instruction)
{
    mark(emitter, (Mark){.pc = instruction->pc + instruction->length});
    put(emitter, instruction->detail.bytes, instruction->length);
    arch_emit_padding(emitter, 1); /* keeps the reported address inside this translation */
}

static void emit_refusal(Emitter *emitter, const Instruction *instruction)
{
    mark(emitter, (Mark){.pc = instruction->pc});
    if (instruction->detail.treatment == TREAT_INVALID)
        PUT(emitter, 0x0f, 0x0b); /* ud2 */
    else
        PUT(emitter, 0xf4); /* hlt */
}

void arch_emit_instruction(Emitter *emitter, const Instruction *instruction, bool guarded)
{
    static void (*const emitters[TREAT_ASK + 1])(Emitter *, const Instruction *) = {
        [TREAT_COPY] = emit_copy,
        [TREAT_BRANCH] = emit_branch,
        [TREAT_COUNTED_BRANCH] = emit_counted_branch,
        [TREAT_JUMP] = emit_jump,
        [TREAT_JUMP_INDIRECT] = emit_jump_indirect,
        [TREAT_CALL] = emit_call,
        [TREAT_CALL_INDIRECT] = emit_call_indirect,
        [TREAT_RETURN] = emit_return,
        [TREAT_SYSCALL] = emit_gate_visit,
        [TREAT_PAUSE] = emit_gate_visit,
        [TREAT_EMULATE] = emit_gate_visit,
        [TREAT_TRAP] = emit_trap,
        [TREAT_FAULT] = emit_copy,
        [TREAT_INVALID] = emit_refusal,
        [TREAT_PRIVILEGED] = emit_refusal,
        [TREAT_ASK] = emit_question,
    };
    if (guarded && arch_can_guard(instruction))
        emit_guarded_store(emitter, instruction);
    else if (instruction->detail.treatment != TREAT_DROP)
        emitters[smaller(instruction->detail.treatment, TREAT_ASK)](emitter, instruction);
}

void arch_unwind_to_mark(Registers *registers, const Mark *mark, const ArchScratch *scratch)
{
    registers->pc = mark->pc;
    if (mark->borrowed & BORROWED_RCX)
        registers->general[RCX] = scratch->rcx;
    if (mark->borrowed & BORROWED_R11)
        registers->general[R11] = scratch->r11;
    if (mark->borrowed >> BORROWED_SPARE_SHIFT)
        registers->general[(mark->borrowed >> BORROWED_SPARE_SHIFT) - 1] = scratch->spare;
}

void arch_undo_transfer(Registers *registers, const Instruction *transfer)
{
    registers->pc = transfer->pc;
    if (transfer->detail.treatment == TREAT_RETURN)
        registers->general[RSP] -= bytes_popped(transfer);
    if (transfer->detail.treatment == TREAT_CALL_INDIRECT)
        registers->general[RSP] += sizeof(uint64_t);
}
