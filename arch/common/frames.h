/* Frames of HotSpot's interpreter and call stub, which differ between ISAs only in their slots.
 * Slots count words from a frame's top, which is its caller's stack pointer. */
#ifndef ARCH_COMMON_FRAMES_H
#define ARCH_COMMON_FRAMES_H

#include "arch/frames.h"

enum { WORD = 8 };

typedef struct {
    /* Each frame's lowest word points at its top. If not, its two highest are the caller's frame
     * pointer and the return address, and its own frame pointer points at them. */
    bool is_chained;
    int return_slot;
    int method_slots[2]; /* without a mirror, and with one */
    int bytecode_slots[2];
    int wrapper_slot;
    int stub_return_slot;
    unsigned method_register;
} FrameLayout;

extern const FrameLayout frame_layout;

uint64_t word_at(FrameMemory memory, uint64_t base, int slot);
bool decode_at(FrameMemory memory, uint64_t pc, Instruction *instruction);
uint64_t frame_top(FrameMemory memory, const CallFrame *frame);
CallFrame caller_at(FrameMemory memory, uint64_t top, uint64_t frame_pointer);

/* The same, once the frame has saved its caller's frame pointer. */
CallFrame saved_caller(FrameMemory memory, uint64_t top);

#endif
