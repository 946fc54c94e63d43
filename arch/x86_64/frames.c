/* A call pushes its return address, and a frame of HotSpot's keeps the caller's rbp just below
 * that. The interpreter and most stubs point rbp at that word; compiled code does not. */
#include "arch/common/frames.h"

enum { DWARF_RAX = 0, DWARF_RBX = 3, DWARF_RBP = 6, DWARF_RSP = 7, DWARF_R13 = 13, DWARF_RIP = 16 };

const FrameRegisterNumbers arch_frame_registers = {DWARF_RIP + 1, DWARF_RSP, DWARF_RBP, DWARF_R13};

const FrameLayout frame_layout = {.return_slot = -1,
                                  .method_slots = {-5, -5},
                                  .bytecode_slots = {-9, -10},
                                  .wrapper_slot = -8,
                                  .stub_return_slot = -1,
                                  .method_register = DWARF_RBX};

CallFrame arch_innermost_frame(const Registers *registers)
{
    static const uint8_t order[] = {RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP,
                                    R8,  R9,  R10, R11, R12, R13, R14, R15};
    CallFrame frame = {.pc = registers->pc, .is_interrupted = true};
    for (size_t i = 0; i < COUNT_OF(order); i++)
        frame.registers[i] = registers->general[order[i]];
    frame.registers[DWARF_RIP] = registers->pc;
    return frame;
}

static uint8_t byte_at(FrameMemory memory, uint64_t address)
{
    return (uint8_t)memory.number(memory.context, address, 1);
}

/* A compiled method ends with `add rsp`, `pop rbp`, a poll for a safepoint, and `ret`. Returns how
 * many words are left of the frame once the first of these is done, and 0 anywhere else. */
static unsigned words_left_in_epilogue(FrameMemory memory, uint64_t pc)
{
    enum { POP_RBP = 0x5d, RET = 0xc3, LONGEST_POLL = 2 };
    if (byte_at(memory, pc) == POP_RBP)
        return 2;
    Instruction instruction;
    for (unsigned i = 0; byte_at(memory, pc) != RET; i++, pc += instruction.length)
        if (i == LONGEST_POLL || byte_at(memory, pc) == POP_RBP ||
            !decode_at(memory, pc, &instruction) || instruction.flow > FLOW_BRANCH)
            return 0;
    return 1;
}

size_t arch_guess_callers(FrameMemory memory, const CallFrame *frame, uint64_t size,
                          bool is_complete, CallFrame guesses[FRAME_MAX_GUESSES])
{
    uint64_t rsp = frame->registers[DWARF_RSP];
    uint64_t rbp = frame->registers[DWARF_RBP];
    CallFrame with_no_frame = caller_at(memory, rsp + WORD, rbp);
    CallFrame after_push = saved_caller(memory, rsp + 2 * WORD);
    CallFrame usual = saved_caller(memory, size ? rsp + size : rbp + 2 * WORD);
    if (!frame->is_interrupted || (size && is_complete)) {
        unsigned left = frame->is_interrupted ? words_left_in_epilogue(memory, frame->pc) : 0;
        guesses[0] = left == 1 ? with_no_frame : left == 2 ? after_push : usual;
        guesses[1] = saved_caller(memory, rsp + size + WORD); /* intrinsics push a word */
        return frame->is_interrupted ? 2 : 1;
    }
    /* C2 makes room for the whole frame before it saves rbp. */
    guesses[0] = with_no_frame;
    guesses[1] = after_push;
    guesses[2] = size ? caller_at(memory, rsp + size, rbp) : usual;
    return 3;
}

/* The caller's stack pointer is in r13. The return address is in rax while locals are pushed,
 * and then the frame's first words are in place. */
size_t arch_guess_entering_callers(FrameMemory memory, const CallFrame *frame,
                                   CallFrame guesses[FRAME_MAX_GUESSES])
{
    guesses[0] = guesses[1] =
        caller_at(memory, frame->registers[DWARF_R13], frame->registers[DWARF_RBP]);
    guesses[0].pc = word_at(memory, frame->registers[DWARF_RSP], 0);
    guesses[1].pc = frame->registers[DWARF_RAX];
    guesses[2] = arch_interpreter_frame(memory, frame, false).caller;
    if (frame->registers[DWARF_RSP] == frame->registers[DWARF_RBP])
        guesses[2].registers[DWARF_RSP] = frame->registers[DWARF_R13];
    return 3;
}

/* Exactly one of four colour bits is set, and the address starts just above that one. */
uint64_t arch_uncoloured_reference(uint64_t reference)
{
    enum { REMAPPED_BITS = 0xf000 };
    return reference >> __builtin_ffs((int)(reference & REMAPPED_BITS));
}
