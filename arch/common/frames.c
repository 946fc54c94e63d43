/* Reads frames by the ISA's table of slots. */
#include "arch/common/frames.h"

enum { FRAME_POINTER_SLOT = -2, CALLERS_STACK_SLOT = -3 };

uint64_t word_at(FrameMemory memory, uint64_t base, int slot)
{
    return memory.number(memory.context, base + (uint64_t)slot * WORD, WORD);
}

bool decode_at(FrameMemory memory, uint64_t pc, Instruction *instruction)
{
    uint8_t bytes[ARCH_MAX_INSTRUCTION];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)memory.number(memory.context, pc + i, 1);
    return arch_decode(bytes, sizeof bytes, pc, instruction);
}

bool arch_follows_call(FrameMemory memory, uint64_t pc)
{
    enum { SHORTEST_CALL = 2, LONGEST_CALL = 7 }; /* prefixes aside */
    Instruction call;
    for (unsigned length = SHORTEST_CALL; length <= LONGEST_CALL; length++)
        if (decode_at(memory, pc - length, &call) && call.flow == FLOW_CALL &&
            call.length == length)
            return true;
    return false;
}

uint64_t frame_top(FrameMemory memory, const CallFrame *frame)
{
    return frame_layout.is_chained
               ? word_at(memory, frame_stack_pointer(frame), 0)
               : frame->registers[arch_frame_registers.frame_pointer] - FRAME_POINTER_SLOT * WORD;
}

CallFrame caller_at(FrameMemory memory, uint64_t top, uint64_t frame_pointer)
{
    CallFrame caller = {.pc = word_at(memory, top, frame_layout.return_slot)};
    caller.registers[arch_frame_registers.stack_pointer] = top;
    caller.registers[arch_frame_registers.frame_pointer] = frame_pointer;
    return caller;
}

CallFrame saved_caller(FrameMemory memory, uint64_t top)
{
    return caller_at(memory, top,
                     frame_layout.is_chained ? top : word_at(memory, top, FRAME_POINTER_SLOT));
}

uint64_t arch_entered_method(const CallFrame *frame)
{
    return frame->registers[frame_layout.method_register];
}

InterpreterFrame arch_interpreter_frame(FrameMemory memory, const CallFrame *frame, bool has_mirror)
{
    uint64_t top = frame_top(memory, frame);
    InterpreterFrame found = {word_at(memory, top, frame_layout.method_slots[has_mirror]),
                              word_at(memory, top, frame_layout.bytecode_slots[has_mirror]),
                              saved_caller(memory, top)};
    /* The method's locals lie between the return address and the caller's own frame. */
    if (!frame_layout.is_chained)
        found.caller.registers[arch_frame_registers.stack_pointer] =
            word_at(memory, top, CALLERS_STACK_SLOT);
    return found;
}

CallFrame arch_anchored_frame(FrameMemory memory, uint64_t pc, uint64_t stack_pointer,
                              uint64_t frame_pointer)
{
    CallFrame frame = caller_at(memory, stack_pointer, frame_pointer);
    frame.pc = pc ? pc : frame.pc;
    return frame;
}

uint64_t arch_leave_call_stub(FrameMemory memory, const CallFrame *frame, CallFrame *caller)
{
    uint64_t top = frame_top(memory, frame);
    *caller = saved_caller(memory, top);
    caller->pc = word_at(memory, top, frame_layout.stub_return_slot);
    return word_at(memory, top, frame_layout.wrapper_slot);
}
