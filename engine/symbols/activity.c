/* Walks a stack through native code, signal handlers and Java, in any order. Each frame is left by
 * the rules of whoever made its code. Where those give out, HotSpot's own note of the thread's last
 * Java frame lets the walk go on. */
#include "engine/symbols/view.h"

typedef struct {
    Symbols *symbols;
    const HotSpot *vm;
    uint64_t anchor; /* the JavaFrameAnchor of the next stretch of Java frames, or 0 */
    Stack stack;
} Walk;

static bool read_memory(void *space, uint64_t address, void *bytes, size_t size)
{
    return space_read(space, address, bytes, size);
}

static bool leave_handler(const Walk *walk, const CallFrame *frame, CallFrame *interrupted)
{
    Space *space = walk->symbols->process->space;
    Registers registers = {0};
    SignalEntry entry;
    arch_set_stack_pointer(&registers, frame_stack_pointer(frame));
    bool is_readable =
        arch_leave_handler(&registers, &space->window->facts->cpu, read_memory, space, &entry);
    *interrupted = arch_innermost_frame(&registers);
    return is_readable;
}

static bool can_return_to(const Walk *walk, const CallFrame *caller, bool is_certain)
{
    const Region *region = region_at(walk->symbols->process->space, caller->pc);
    if (!region || !(region->protection & PROT_EXEC))
        return false;
    if (is_certain)
        return true;
    Code code = view_code(walk->symbols, caller);
    return code.blob ? java_can_return_to(code.vm, code.blob, caller)
                     : arch_follows_call(peek_as_frame_memory(&walk->symbols->peek), caller->pc);
}

static bool guess_caller(const Walk *walk, Code code, const CallFrame *frame, CallFrame *caller)
{
    CallFrame guesses[FRAME_MAX_GUESSES];
    bool is_certain = false;
    size_t count = code.blob ? java_guess_callers(code.vm, code.blob, frame, guesses, &is_certain)
                             : arch_guess_callers(peek_as_frame_memory(&walk->symbols->peek), frame,
                                                  0, false, guesses);
    for (size_t i = 0; i < count; i++)
        if (frame_stack_pointer(&guesses[i]) > frame_stack_pointer(frame) &&
            can_return_to(walk, &guesses[i], is_certain)) {
            *caller = guesses[i];
            return true;
        }
    return false;
}

static bool follow_anchor(Walk *walk, CallFrame *caller)
{
    uint64_t anchor = walk->anchor;
    walk->anchor = 0;
    if (!anchor)
        return false;
    uint64_t stack_pointer = vm_field(walk->vm, anchor, VM_ANCHOR_STACK_POINTER);
    *caller = arch_anchored_frame(peek_as_frame_memory(&walk->symbols->peek),
                                  vm_field(walk->vm, anchor, VM_ANCHOR_PC), stack_pointer,
                                  vm_field(walk->vm, anchor, VM_ANCHOR_FRAME_POINTER));
    return stack_pointer != 0;
}

static bool find_caller(Walk *walk, Code code, const CallFrame *frame, CallFrame *caller)
{
    Peek *peek = &walk->symbols->peek;
    if (code.blob && frame->pc == vm_static(code.vm, VM_CALL_STUB_RETURN)) {
        walk->anchor = arch_leave_call_stub(peek_as_frame_memory(peek), frame, caller) +
                       vm_fact(code.vm, VM_WRAPPER_ANCHOR);
        return true;
    }
    Unwound unwound = code.module.file ? module_unwind(code.module, peek, frame, caller)
                                       : UNWOUND_WITHOUT_INFORMATION;
    if (unwound == UNWOUND_SIGNAL_FRAME) {
        VECTOR_LAST(walk->stack) = (Place){.kind = PLACE_SIGNAL, .pc = frame->pc};
        return leave_handler(walk, frame, caller);
    }
    if (unwound == UNWOUND_WITHOUT_INFORMATION)
        return guess_caller(walk, code, frame, caller);
    return unwound == UNWOUND_TO_CALLER &&
           (caller->pc != frame->pc || frame_stack_pointer(caller) != frame_stack_pointer(frame));
}

/* Each frame adds a place, so the limit on places bounds the walk. */
static Stack walk_stack(Walk *walk, CallFrame frame)
{
    for (CallFrame caller; walk->stack.count <= STACK_MAX_FRAMES; frame = caller) {
        Code code = view_code(walk->symbols, &frame);
        view_add_places(walk->symbols, code, &frame, &walk->stack);
        if (code.blob && walk->anchor &&
            vm_field(walk->vm, walk->anchor, VM_ANCHOR_STACK_POINTER) <=
                frame_stack_pointer(&frame))
            walk->anchor = 0; /* the walk has reached it unaided */
        if (!(find_caller(walk, code, &frame, &caller) && (caller.pc || caller.is_interrupted)) &&
            !follow_anchor(walk, &caller))
            break;
    }
    return walk->stack;
}

Activity symbols_activity(Symbols *symbols, const Thread *thread)
{
    view_begin(symbols, thread->process);
    Walk walk = {.symbols = symbols, .vm = view_hotspot(symbols)};
    uint64_t java_thread = walk.vm ? java_thread_by_id(walk.vm, thread->id) : 0;
    walk.anchor = java_thread ? java_thread + vm_fact(walk.vm, VM_THREAD_ANCHOR) : 0;
    Activity activity = {.stack = walk_stack(&walk, arch_innermost_frame(&thread->registers))};
    activity.is_cut = activity.stack.count > STACK_MAX_FRAMES;
    activity.stack.count = smaller(activity.stack.count, STACK_MAX_FRAMES);
    if (java_thread) {
        java_thread_name(walk.vm, java_thread, activity.java_name, sizeof activity.java_name);
        activity.blocker = java_blocker(walk.vm, java_thread, &activity.stack,
                                        arch_stack_pointer(&thread->registers));
    }
    return activity;
}
