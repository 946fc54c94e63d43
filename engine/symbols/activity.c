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
    arch_set_stack_pointer(&registers, frame_stack_pointer(frame) + ARCH_SIGNAL_RETURN_POPS);
    bool is_readable =
        arch_leave_handler(&registers, &space->window->facts->cpu, read_memory, space, &entry);
    *interrupted = arch_innermost_frame(&registers);
    return is_readable;
}

static bool is_executable(const Walk *walk, uint64_t pc)
{
    const Region *region = region_at(walk->symbols->process->space, pc);
    return region && region->protection & PROT_EXEC;
}

/* Another JIT's frames are of unknown size and full of its own old return addresses. */
static bool can_return_to(const Walk *walk, const CallFrame *caller, bool is_from_other_jit)
{
    Code code = view_code(walk->symbols, caller);
    if (code.blob)
        return java_can_return_to(code.vm, code.blob, caller);
    return (code.module.file || !is_from_other_jit) &&
           arch_follows_call(peek_as_frame_memory(&walk->symbols->peek), caller->pc);
}

static bool guess_caller(const Walk *walk, Code code, const CallFrame *frame, CallFrame *caller)
{
    CallFrame guesses[FRAME_MAX_GUESSES];
    bool is_certain = false;
    bool is_other_jit = !code.blob && !code.module.file && is_executable(walk, frame->pc);
    size_t count = code.blob ? java_guess_callers(code.vm, code.blob, frame, guesses, &is_certain)
                             : arch_guess_callers(peek_as_frame_memory(&walk->symbols->peek), frame,
                                                  0, false, guesses);
    for (size_t i = 0; i < count; i++)
        if (frame_stack_pointer(&guesses[i]) >=
                frame_stack_pointer(frame) + (ARCH_RETURN_POPS || !frame->is_interrupted) &&
            is_executable(walk, guesses[i].pc) &&
            (is_certain || can_return_to(walk, &guesses[i], is_other_jit))) {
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
    if (unwound == UNWOUND_SIGNAL_FRAME || frame->pc == SIGNAL_RETURN_ADDRESS) {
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

static Activity activity_of(Symbols *symbols, const HotSpot *vm, const JavaThreads *threads,
                            const Thread *thread)
{
    const JavaThread *java = vm ? java_thread_by_id(threads, thread->id) : NULL;
    Walk walk = {.symbols = symbols,
                 .vm = vm,
                 .anchor = java ? java->address + vm_fact(vm, VM_THREAD_ANCHOR) : 0};
    Activity activity = {.stack = walk_stack(&walk, arch_innermost_frame(&thread->registers))};
    activity.is_cut = activity.stack.count > STACK_MAX_FRAMES;
    activity.stack.count = smaller(activity.stack.count, STACK_MAX_FRAMES);
    if (java) {
        java_string_text(vm, java_reference(vm, java->object, "name"), activity.java_name,
                         sizeof activity.java_name);
        activity.blocker = java_blocker(vm, threads, java, &activity.stack,
                                        arch_stack_pointer(&thread->registers));
    }
    return activity;
}

void symbols_activities(Symbols *symbols, const Engine *engine, const Process *process,
                        ActivitySink *sink, void *context)
{
    view_begin(symbols, process);
    const HotSpot *vm = view_hotspot(symbols);
    JavaThreads threads = vm ? java_threads(vm) : (JavaThreads){0};
    VECTOR_EACH (thread, engine->threads)
        if ((*thread)->process == process) {
            Activity activity = activity_of(symbols, vm, &threads, *thread);
            sink(context, *thread, &activity);
            VECTOR_FREE(activity.stack);
        }
    VECTOR_FREE(threads);
}

Stack symbols_stack(Symbols *symbols, const Thread *thread)
{
    view_begin(symbols, thread->process);
    const HotSpot *vm = view_hotspot(symbols);
    JavaThreads threads = vm ? java_threads(vm) : (JavaThreads){0};
    Stack stack = activity_of(symbols, vm, &threads, thread).stack;
    VECTOR_FREE(threads);
    return stack;
}
