/* What walking a stack needs to know of an ISA, and of HotSpot's port to it. Code that has call
 * frame information needs only the registers' numbers; the rest is for generated code. */
#ifndef ARCH_FRAMES_H
#define ARCH_FRAMES_H

#include "arch/arch.h"

enum { FRAME_MAX_REGISTERS = 66, FRAME_MAX_GUESSES = 3 };

typedef struct {
    uint64_t pc;
    bool is_interrupted;                     /* the pc is not a return address */
    uint64_t registers[FRAME_MAX_REGISTERS]; /* by DWARF number; 0 where unknown */
} CallFrame;

typedef struct {
    unsigned count;
    unsigned stack_pointer;
    unsigned frame_pointer;
    unsigned bytecode_pointer; /* in HotSpot's interpreter */
} FrameRegisterNumbers;

extern const FrameRegisterNumbers arch_frame_registers;

/* The program's memory, which gives 0 for whatever cannot be read. */
typedef struct {
    uint64_t (*number)(void *context, uint64_t address, size_t width);
    void *context;
} FrameMemory;

CallFrame arch_innermost_frame(const Registers *registers);

/* Whether a call instruction ends at `pc`. */
bool arch_follows_call(FrameMemory memory, uint64_t pc);

/* Possible callers of generated code, the likeliest first. `size` is the frame's, in bytes, or 0
 * if it is unknown; `is_complete` says that the prologue is over. */
size_t arch_guess_callers(FrameMemory memory, const CallFrame *frame, uint64_t size,
                          bool is_complete, CallFrame guesses[FRAME_MAX_GUESSES]);

typedef struct {
    uint64_t method;
    uint64_t saved_bytecode_pointer; /* as of its last call */
    CallFrame caller;
} InterpreterFrame;

/* While the interpreter enters a method and has no frame for it: the method, and guesses as to its
 * caller. At other times the method is garbage. */
uint64_t arch_entered_method(const CallFrame *frame);
size_t arch_guess_entering_callers(FrameMemory memory, const CallFrame *frame,
                                   CallFrame guesses[FRAME_MAX_GUESSES]);

/* Frames hold their class's mirror since JDK 9. */
InterpreterFrame arch_interpreter_frame(FrameMemory memory, const CallFrame *frame,
                                        bool has_mirror);

/* The last Java frame of a thread that has left Java code, from its JavaFrameAnchor. */
CallFrame arch_anchored_frame(FrameMemory memory, uint64_t pc, uint64_t stack_pointer,
                              uint64_t frame_pointer);

/* For a frame of the stub through which the VM calls Java code: returns its JavaCallWrapper. */
uint64_t arch_leave_call_stub(FrameMemory memory, const CallFrame *frame, CallFrame *caller);

/* The address in one of generational ZGC's references. */
uint64_t arch_uncoloured_reference(uint64_t reference);

static inline uint64_t frame_stack_pointer(const CallFrame *frame)
{
    return frame->registers[arch_frame_registers.stack_pointer];
}

/* A return address may lie past the end of the function that made the call. */
static inline uint64_t frame_instruction(const CallFrame *frame)
{
    return frame->pc - !frame->is_interrupted;
}

#endif
