/* Guesses at the caller of generated code. Until a prologue has saved the return address, and again
 * once an epilogue has fetched it, it is in the link register. */
#include "arch/common/frames.h"

/* DWARF numbers the general registers as the ISA does. */
const FrameRegisterNumbers arch_frame_registers = {DWARF_REGISTERS, REGISTER_STACK, REGISTER_FRAME,
                                                   REGISTER_BYTECODE};

CallFrame arch_innermost_frame(const Registers *registers)
{
    CallFrame frame = {.pc = registers->pc, .is_interrupted = true};
    memcpy(frame.registers, registers->general, sizeof registers->general);
    frame.registers[DWARF_LINK] = link_register(registers);
    return frame;
}

static CallFrame linked_caller(const CallFrame *frame, uint64_t top)
{
    CallFrame caller = {.pc = frame->registers[DWARF_LINK]};
    caller.registers[REGISTER_STACK] = top;
    caller.registers[REGISTER_FRAME] = frame->registers[REGISTER_FRAME];
    return caller;
}

/* Whether straight code returns from here without moving the stack pointer again. */
static bool has_left_frame(FrameMemory memory, uint64_t pc)
{
    enum { LONGEST_POLL = 6 };
    Instruction next;
    for (unsigned i = 0; i < LONGEST_POLL && decode_at(memory, pc, &next); i++, pc += next.length) {
        if (next.detail.treatment == TREAT_RETURN)
            return true;
        if (next.flow > FLOW_BRANCH || next.detail.mentions >> REGISTER_STACK & 1)
            break;
    }
    return false;
}

size_t arch_guess_callers(FrameMemory memory, const CallFrame *frame, uint64_t size,
                          bool is_complete, CallFrame guesses[FRAME_MAX_GUESSES])
{
    uint64_t stack = frame_stack_pointer(frame);
    uint64_t top = size && !frame_layout.is_chained ? stack + size : frame_top(memory, frame);
    size_t count = 0;
    if (frame->is_interrupted && (!size || !is_complete || has_left_frame(memory, frame->pc)))
        guesses[count++] = linked_caller(frame, stack);
    guesses[count++] = saved_caller(memory, top);
    if (frame->is_interrupted)
        guesses[count++] = linked_caller(frame, top);
    return count;
}

size_t arch_guess_entering_callers(FrameMemory memory, const CallFrame *frame,
                                   CallFrame guesses[FRAME_MAX_GUESSES])
{
    guesses[0] = linked_caller(frame, frame_layout.is_chained ? frame_stack_pointer(frame)
                                                              : frame->registers[REGISTER_SENDER]);
    guesses[1] = arch_interpreter_frame(memory, frame, true).caller;
    return 2;
}

uint64_t arch_uncoloured_reference(uint64_t reference)
{
    enum { COLOUR_BITS = 16 };
    return reference >> COLOUR_BITS;
}
