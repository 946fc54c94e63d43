/* Decides who can name an address: its ELF file, HotSpot, or a perf map. */
#include "engine/symbols/view.h"

Symbols *symbols_create(void)
{
    return allocate_zeroed(sizeof(Symbols));
}

void symbols_destroy(Symbols *symbols)
{
    elf_files_free(&symbols->files);
    perf_map_free(&symbols->perf_map);
    free(symbols);
}

void view_begin(Symbols *symbols, const Process *process)
{
    symbols->process = process;
    symbols->vm_search = VM_NOT_SOUGHT;
    peek_begin(&symbols->peek, process->space);
}

/* OpenJ9 has libraries of the same name. */
static Module find_library(Symbols *symbols)
{
    const Space *space = symbols->process->space;
    VECTOR_EACH (region, space->regions)
        if (region->protection & PROT_EXEC && region->file &&
            strcmp(basename(region->file->name), "libjvm.so") == 0)
            return module_at(&symbols->files, space, region->start);
    return (Module){0};
}

static bool find_hotspot(Symbols *symbols)
{
    Module library = find_library(symbols);
    HotSpot *vm = &symbols->hotspot;
    if (!library.file)
        return false;
    if (!symbols->has_hotspot || vm->library.file != library.file ||
        vm->library.bias != library.bias)
        symbols->has_hotspot = module_lookup(library, "gHotSpotVMStructs") &&
                               vm_read_tables(vm, library, &symbols->peek);
    return symbols->has_hotspot;
}

const HotSpot *view_hotspot(Symbols *symbols)
{
    if (symbols->vm_search == VM_NOT_SOUGHT)
        symbols->vm_search = find_hotspot(symbols) ? VM_PRESENT : VM_ABSENT;
    return symbols->vm_search == VM_PRESENT ? &symbols->hotspot : NULL;
}

Code view_code(Symbols *symbols, const CallFrame *frame)
{
    uint64_t instruction = frame_instruction(frame);
    Code code = {.module = module_at(&symbols->files, symbols->process->space, instruction)};
    code.vm = code.module.file ? NULL : view_hotspot(symbols);
    code.blob = code.vm ? java_blob_at(code.vm, instruction) : 0;
    return code;
}

void view_add_places(Symbols *symbols, Code code, const CallFrame *frame, Stack *stack)
{
    if (code.module.file) {
        VECTOR_PUSH(*stack, module_place(code.module, frame->pc, !frame->is_interrupted));
    } else if (code.blob) {
        java_frame_places(code.vm, code.blob, frame, stack);
    } else {
        VECTOR_PUSH(*stack, (Place){.pc = frame->pc});
        perf_map_update(&symbols->perf_map, symbols->process->id);
        perf_map_place(&symbols->perf_map, frame_instruction(frame), &VECTOR_LAST(*stack));
    }
}

Place symbols_place(Symbols *symbols, const Process *process, const Registers *registers)
{
    view_begin(symbols, process);
    CallFrame frame = arch_innermost_frame(registers);
    Stack stack = {0};
    view_add_places(symbols, view_code(symbols, &frame), &frame, &stack);
    Place place = stack.count ? stack.items[0] : (Place){.pc = frame.pc};
    VECTOR_FREE(stack);
    return place;
}

Place symbols_address(Symbols *symbols, const Process *process, uint64_t address)
{
    Module module = module_at(&symbols->files, process->space, address);
    return module.file ? module_place(module, address, false) : (Place){.pc = address};
}
