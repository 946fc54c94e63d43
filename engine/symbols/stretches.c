/* Going the other way, from names to code: what a schedule's spots are matched against. */
#include "engine/symbols/view.h"

Stretch symbols_stretch(Symbols *symbols, const Process *process, uint64_t pc, bool has_run)
{
    if (has_run || symbols->process != process)
        view_begin(symbols, process);
    Stretch stretch = {.start = pc, .end = pc + 1};
    Module module = module_at(&symbols->files, process->space, pc);
    const HotSpot *vm = module.file ? NULL : view_hotspot(symbols);
    uint64_t blob = vm ? java_blob_at(vm, pc) : 0;
    if (module.file) {
        Place place = module_place(module, pc, false);
        VECTOR_PUSH(stretch.places, place);
        stretch.entry = pc - place.offset;
        stretch.end = module_next_boundary(module, pc);
    } else if (blob) {
        java_stretch(vm, blob, &stretch);
    }
    return stretch;
}

Range symbols_interpreter(Symbols *symbols, const Process *process, MethodLayout *layout)
{
    view_begin(symbols, process);
    const HotSpot *vm = view_hotspot(symbols);
    if (!vm)
        return (Range){0, 0};
    *layout = (MethodLayout){vm_fact(vm, VM_METHOD_CONSTANT_PART), vm_fact(vm, VM_METHOD_POOL),
                             vm_fact(vm, VM_METHOD_NAME_INDEX),    vm_fact(vm, VM_POOL_SIZEOF),
                             vm_fact(vm, VM_SYMBOL_LENGTH),        vm_fact(vm, VM_SYMBOL_BODY)};
    uint64_t stubs = vm_static(vm, VM_INTERPRETER_CODE);
    uint64_t start = vm_field(vm, stubs, VM_STUBS_START);
    return (Range){start, start + vm_field(vm, stubs, VM_STUBS_SIZE)};
}

void symbols_bytecodes(Symbols *symbols, const Process *process, uint64_t method,
                       BytecodeSink *sink, void *context)
{
    view_begin(symbols, process);
    const HotSpot *vm = view_hotspot(symbols);
    if (!vm || !java_is_method(vm, method))
        return;
    uint64_t constant = vm_field(vm, method, VM_METHOD_CONSTANT_PART);
    uint64_t size = vm_field(vm, constant, VM_METHOD_CODE_SIZE);
    for (uint64_t index = 0; index < size; index++) {
        Place place = java_place(vm, PLACE_INTERPRETED,
                                 constant + vm_fact(vm, VM_METHOD_SIZEOF) + index, method, index);
        if (!sink(context, &place))
            return;
    }
}

void symbols_java_name(Symbols *symbols, const Thread *thread, char *name, size_t size)
{
    view_begin(symbols, thread->process);
    const HotSpot *vm = view_hotspot(symbols);
    JavaThreads threads = vm ? java_threads(vm) : (JavaThreads){0};
    const JavaThread *java = java_thread_by_id(&threads, thread->id);
    *name = '\0';
    if (java && java->object)
        java_string_text(vm, java_reference(vm, java->object, "name"), name, size);
    VECTOR_FREE(threads);
}
