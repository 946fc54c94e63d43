/* What the files of this folder share: one stopped process, for the length of one question. */
#ifndef ENGINE_SYMBOLS_VIEW_H
#define ENGINE_SYMBOLS_VIEW_H

#include "engine/symbols/hotspot.h"
#include "engine/symbols/perf_map.h"
#include "engine/symbols/symbols.h"

struct Symbols {
    ElfFiles files;
    PerfMap perf_map;
    HotSpot hotspot; /* the last one that was read */
    bool has_hotspot;
    const Process *process;
    enum { VM_NOT_SOUGHT, VM_ABSENT, VM_PRESENT } vm_search; /* for this question */
    Peek peek;
};

void view_begin(Symbols *symbols, const Process *process);

/* Null if the process is not running HotSpot. */
const HotSpot *view_hotspot(Symbols *symbols);

/* Whose code a frame is in: a module's, HotSpot's, or neither's. */
typedef struct {
    Module module;
    const HotSpot *vm;
    uint64_t blob;
} Code;

Code view_code(Symbols *symbols, const CallFrame *frame);
void view_add_places(Symbols *symbols, Code code, const CallFrame *frame, Stack *stack);

#endif
