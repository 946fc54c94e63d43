/* Frames in HotSpot's code cache: of the interpreter, of compiled methods and of stubs. */
#include "engine/symbols/hotspot.h"

enum { MOST_HEAPS = 8, MOST_HOPS = 1 << 16, DEEPEST_INLINING = 128 };

/* A heap has one byte for each segment: how far back to go towards the start of its block. */
static uint64_t blob_in_heap(const HotSpot *vm, uint64_t heap, uint64_t address)
{
    enum { FREE_SEGMENT = 0xff };
    uint64_t memory = heap + vm_fact(vm, VM_HEAP_MEMORY);
    uint64_t low = vm_field(vm, memory, VM_SPACE_LOW);
    if (address < low || address >= vm_field(vm, memory, VM_SPACE_HIGH))
        return 0;
    uint64_t map = vm_field(vm, heap + vm_fact(vm, VM_HEAP_SEGMENT_MAP), VM_SPACE_LOW);
    unsigned shift = vm_field(vm, heap, VM_HEAP_SEGMENT_SHIFT) % 64;
    uint64_t segment = (address - low) >> shift;
    for (uint64_t hops = 0, back; (back = peek_number(vm->peek, map + segment, 1)); segment -= back)
        if (back == FREE_SEGMENT || back > segment || ++hops > MOST_HOPS)
            return 0;
    uint64_t block = low + (segment << shift);
    return vm_field(vm, block, VM_HEAP_BLOCK_IS_USED) ? block + vm_fact(vm, VM_HEAP_BLOCK_SIZEOF)
                                                      : 0;
}

uint64_t java_blob_at(const HotSpot *vm, uint64_t address)
{
    if (vm_has(vm, VM_CODE_HEAP))
        return blob_in_heap(vm, vm_static(vm, VM_CODE_HEAP), address);
    uint64_t list = vm_static(vm, VM_CODE_HEAPS);
    uint64_t heaps = vm_field(vm, list, VM_GROWABLE_DATA);
    uint64_t count = smaller(vm_field(vm, list, VM_GROWABLE_LENGTH), MOST_HEAPS);
    uint64_t blob = 0;
    for (uint64_t i = 0; !blob && i < count; i++)
        blob = blob_in_heap(vm, peek_word(vm->peek, heaps + i * sizeof(uint64_t)), address);
    return blob;
}

/* Some versions keep the address of a part of a blob, and others its offset. */
static uint64_t part_of(const HotSpot *vm, uint64_t blob, VmFact address, VmFact offset)
{
    return vm_has(vm, address) ? vm_field(vm, blob, address) : blob + vm_field(vm, blob, offset);
}

static uint64_t code_of(const HotSpot *vm, uint64_t blob)
{
    return part_of(vm, blob, VM_BLOB_CODE, VM_BLOB_CODE_OFFSET);
}

static void blob_name(const HotSpot *vm, uint64_t blob, char *name, size_t size)
{
    peek_text(vm->peek, vm_field(vm, blob, VM_BLOB_NAME), name, size);
}

static uint64_t compiled_method(const HotSpot *vm, uint64_t blob)
{
    char name[32];
    blob_name(vm, blob, name, sizeof name);
    bool is_nmethod = strcmp(name, "nmethod") == 0 || strcmp(name, "native nmethod") == 0;
    uint64_t method = is_nmethod ? vm_field(vm, blob, VM_NMETHOD_METHOD) : 0;
    return java_is_method(vm, method) ? method : 0;
}

static bool is_in_interpreter(const HotSpot *vm, uint64_t pc)
{
    uint64_t stubs = vm_static(vm, VM_INTERPRETER_CODE);
    return pc - vm_field(vm, stubs, VM_STUBS_START) < vm_field(vm, stubs, VM_STUBS_SIZE);
}

/* Its method is 0 if the frame pointer is not at a frame of the interpreter's. */
static InterpreterFrame interpreter_frame(const HotSpot *vm, const CallFrame *frame)
{
    bool is_after_jdk_8 = vm_has(vm, VM_CODE_HEAPS);
    InterpreterFrame found =
        arch_interpreter_frame(peek_as_frame_memory(vm->peek), frame, is_after_jdk_8);
    if (!java_is_method(vm, found.method))
        found.method = 0;
    return found;
}

/* The method that the interpreter is about to build a frame for, or 0. Until it has, the frame
 * pointer is the caller's, or whatever a compiled caller has left there. */
static uint64_t entered_method(const HotSpot *vm, const CallFrame *frame)
{
    enum { LONGEST_PROLOGUE = 512 };
    uint64_t method = frame->is_interrupted ? arch_entered_method(frame) : 0;
    uint64_t progress = frame->pc - vm_field(vm, method, VM_METHOD_INTERPRETER_ENTRY);
    bool is_entering = progress < LONGEST_PROLOGUE && java_is_method(vm, method) &&
                       (!progress || interpreter_frame(vm, frame).method != method);
    return is_entering ? method : 0;
}

static void note_edges(const HotSpot *vm, uint64_t method, Place *place)
{
    enum { LONGEST_ENTRY = 2048, FIRST_RETURN = 0xac, LAST_RETURN = 0xb1 };
    uint64_t code = vm_field(vm, method, VM_METHOD_CONSTANT_PART) + vm_fact(vm, VM_METHOD_SIZEOF);
    uint64_t opcode = peek_number(vm->peek, code + place->offset, 1);
    place->is_entering =
        !place->offset &&
        place->pc - vm_field(vm, method, VM_METHOD_INTERPRETER_ENTRY) < LONGEST_ENTRY;
    place->is_leaving = !place->is_entering && opcode >= FIRST_RETURN && opcode <= LAST_RETURN;
}

static bool add_interpreted(const HotSpot *vm, const CallFrame *frame, Stack *stack)
{
    uint64_t entered = entered_method(vm, frame);
    if (entered) {
        VECTOR_PUSH(*stack, java_place(vm, PLACE_INTERPRETED, frame->pc, entered, 0));
        VECTOR_LAST(*stack).is_entering = true;
        return true;
    }
    InterpreterFrame found = interpreter_frame(vm, frame);
    if (!found.method)
        return false;
    uint64_t index = java_bytecode_index(vm, found.method,
                                         frame->registers[arch_frame_registers.bytecode_pointer]);
    if (index == NO_BYTECODE)
        index = java_bytecode_index(vm, found.method, found.saved_bytecode_pointer);
    VECTOR_PUSH(*stack, java_place(vm, PLACE_INTERPRETED, frame->pc, found.method, index));
    note_edges(vm, found.method, &VECTOR_LAST(*stack));
    return true;
}

/* What the compiler recorded for deoptimisation: for some instructions, a chain of scopes. */
typedef struct {
    uint64_t descriptors;
    uint64_t descriptors_end;
    uint64_t scopes;
    uint64_t metadata;
} DebugInformation;

static DebugInformation debug_information(const HotSpot *vm, uint64_t blob)
{
    if (!vm_has(vm, VM_NMETHOD_IMMUTABLE_DATA))
        return (DebugInformation){blob + vm_field(vm, blob, VM_NMETHOD_PCS_OFFSET),
                                  blob + vm_field(vm, blob, VM_NMETHOD_PCS_END_OFFSET),
                                  part_of(vm, blob, VM_NMETHOD_SCOPES, VM_NMETHOD_SCOPES_OFFSET),
                                  blob + vm_field(vm, blob, VM_NMETHOD_METADATA_OFFSET)};
    uint64_t data = vm_field(vm, blob, VM_NMETHOD_IMMUTABLE_DATA);
    uint64_t scopes = data + vm_field(vm, blob, VM_NMETHOD_SCOPES_OFFSET);
    return (DebugInformation){data + vm_field(vm, blob, VM_NMETHOD_PCS_OFFSET), scopes, scopes,
                              vm_field(vm, blob, VM_BLOB_MUTABLE_DATA) +
                                  vm_field(vm, blob, VM_BLOB_RELOCATION_SIZE)};
}

/* The first PcDesc at or after an offset into the code, or 0. */
static uint64_t descriptor_from(const HotSpot *vm, const DebugInformation *debug, uint64_t offset)
{
    uint64_t size = larger(vm_fact(vm, VM_PC_SIZEOF), 1);
    uint64_t count = (debug->descriptors_end - debug->descriptors) / size;
    uint64_t low = 0;
    for (uint64_t high = count; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        if ((int64_t)vm_field(vm, debug->descriptors + middle * size, VM_PC_OFFSET) <
            (int64_t)offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count ? debug->descriptors + low * size : 0;
}

/* A frame that is to be deoptimised returns to a handler, and keeps its real pc in a slot. */
static uint64_t original_pc(const HotSpot *vm, uint64_t blob, const CallFrame *frame)
{
    if (frame->pc != part_of(vm, blob, VM_NMETHOD_DEOPT, VM_NMETHOD_DEOPT_OFFSET) &&
        frame->pc != part_of(vm, blob, VM_NMETHOD_HANDLE_DEOPT, VM_NMETHOD_HANDLE_DEOPT_OFFSET))
        return frame->pc;
    return peek_word(vm->peek,
                     frame_stack_pointer(frame) + vm_field(vm, blob, VM_NMETHOD_SAVED_PC_OFFSET));
}

static void add_compiled(const HotSpot *vm, uint64_t blob, uint64_t method, const CallFrame *frame,
                         Stack *stack)
{
    DebugInformation debug = debug_information(vm, blob);
    uint64_t offset = original_pc(vm, blob, frame) - code_of(vm, blob);
    uint64_t descriptor = descriptor_from(vm, &debug, offset);
    bool is_in_prologue = (int64_t)offset < (int64_t)vm_field(vm, blob, VM_BLOB_FRAME_COMPLETE);
    uint64_t scope = is_in_prologue ? 0 : vm_field(vm, descriptor, VM_PC_SCOPE);
    size_t first = stack->count;
    while (scope && stack->count - first < DEEPEST_INLINING) {
        uint64_t cursor = debug.scopes + scope;
        scope = vm_stream_next(vm, &cursor);
        /* Both numbers are stored plus one. The bytecode before the first is the method's entry. */
        uint64_t slot = debug.metadata + (vm_stream_next(vm, &cursor) - 1) * sizeof(uint64_t);
        uint64_t index = larger(vm_stream_next(vm, &cursor), 1) - 1;
        uint64_t member = peek_word(vm->peek, slot);
        if (!java_is_method(vm, member))
            break;
        VECTOR_PUSH(*stack, java_place(vm, scope ? PLACE_INLINED : PLACE_COMPILED, frame->pc,
                                       member, index));
        VECTOR_LAST(*stack).is_nearby = vm_field(vm, descriptor, VM_PC_OFFSET) != offset;
    }
    if (stack->count == first || VECTOR_LAST(*stack).kind == PLACE_INLINED)
        VECTOR_PUSH(*stack, java_place(vm, PLACE_COMPILED, frame->pc, method,
                                       is_in_prologue ? 0 : NO_BYTECODE));
}

void java_frame_places(const HotSpot *vm, uint64_t blob, const CallFrame *frame, Stack *stack)
{
    if (is_in_interpreter(vm, frame->pc) && add_interpreted(vm, frame, stack))
        return;
    uint64_t method = compiled_method(vm, blob);
    if (method) {
        add_compiled(vm, blob, method, frame, stack);
        return;
    }
    Place stub = {
        .kind = PLACE_GENERATED, .pc = frame->pc, .offset = frame->pc - code_of(vm, blob)};
    blob_name(vm, blob, stub.name, sizeof stub.name);
    VECTOR_PUSH(*stack, stub);
}

/* A descriptor is at the end of the instruction that it describes. */
void java_stretch(const HotSpot *vm, uint64_t blob, Stretch *stretch)
{
    uint64_t method = compiled_method(vm, blob);
    if (!method)
        return;
    DebugInformation debug = debug_information(vm, blob);
    uint64_t code = code_of(vm, blob);
    uint64_t descriptor = descriptor_from(vm, &debug, stretch->start + 1 - code);
    stretch->entry = code + vm_field(vm, blob, VM_BLOB_FRAME_COMPLETE);
    if (stretch->start < stretch->entry) {
        stretch->end = stretch->entry;
        VECTOR_PUSH(stretch->places, java_place(vm, PLACE_COMPILED, code, method, NO_BYTECODE));
        return;
    }
    if (vm_field(vm, descriptor, VM_PC_SCOPE))
        stretch->end = code + vm_field(vm, descriptor, VM_PC_OFFSET);
    add_compiled(vm, blob, method, &(CallFrame){.pc = stretch->start + 1}, &stretch->places);
}

size_t java_guess_callers(const HotSpot *vm, uint64_t blob, const CallFrame *frame,
                          CallFrame guesses[FRAME_MAX_GUESSES], bool *is_certain)
{
    FrameMemory memory = peek_as_frame_memory(vm->peek);
    *is_certain = false;
    if (is_in_interpreter(vm, frame->pc) && entered_method(vm, frame))
        return arch_guess_entering_callers(memory, frame, guesses);
    if (is_in_interpreter(vm, frame->pc)) {
        InterpreterFrame found = interpreter_frame(vm, frame);
        guesses[0] = found.caller;
        *is_certain = true;
        return found.method != 0;
    }
    int64_t words = (int64_t)vm_field(vm, blob, VM_BLOB_FRAME_WORDS);
    int64_t complete_from = (int64_t)vm_field(vm, blob, VM_BLOB_FRAME_COMPLETE);
    bool is_complete =
        complete_from >= 0 && (int64_t)(frame->pc - code_of(vm, blob)) >= complete_from;
    *is_certain = words > 0 && !frame->is_interrupted;
    return arch_guess_callers(memory, frame, words > 0 ? (uint64_t)words * sizeof(uint64_t) : 0,
                              is_complete, guesses);
}

bool java_can_return_to(const HotSpot *vm, uint64_t blob, const CallFrame *frame)
{
    if (is_in_interpreter(vm, frame->pc)) /* it pushes return addresses that follow no call */
        return interpreter_frame(vm, frame).method != 0;
    return arch_follows_call(peek_as_frame_memory(vm->peek),
                             compiled_method(vm, blob) ? original_pc(vm, blob, frame) : frame->pc);
}
