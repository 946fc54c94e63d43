/* The code cache of one address space. The program runs only from here, in translations that count
 * ticks. Places in the cache are offsets in the window; 0 means that there is none. */
#ifndef ENGINE_CACHE_CACHE_H
#define ENGINE_CACHE_CACHE_H

#include "engine/tracee/window.h"

enum { CODE_PIECE = 4096 };

/* Where the program's code comes from. */
typedef struct {
    void *context;
    /* Gives an aligned piece, in `buffer` if it has to be copied, or null if it is not executable.
     * Says whether a store could change it. */
    const uint8_t *(*read)(void *context, uint64_t address, uint8_t buffer[CODE_PIECE],
                           bool *can_change);
    /* Told of each translated range that a store could change. */
    void (*watch)(void *context, uint64_t start, uint64_t end);
} CodeSource;

typedef struct {
    uint64_t start;
    uint64_t end;
} Range;

typedef VECTOR(Range) Ranges;
typedef VECTOR(uint64_t) PcSet; /* sorted */

/* Where pc is, or would go. */
size_t pc_set_place(const PcSet *set, uint64_t pc);
bool pc_set_has(const PcSet *set, uint64_t pc);

typedef struct CodeCache CodeCache;

CodeCache *cache_create(Window *window, CodeSource source);
void cache_destroy(CodeCache *cache);

/* A second model of the same window, for a source with another context. */
CodeCache *cache_copy(const CodeCache *cache, void *context);
uint64_t cache_model_size(const CodeCache *cache);

/* Returns pc's translation, and prepares for control to arrive there by `kind` from now on. */
uint32_t cache_enter(CodeCache *cache, uint64_t pc, EntryKind kind);

/* A translation for one use. It leaves for the tracer at `end`, or at the first transfer taken;
 * with an `end` of 0, after one instruction, which is then never paused at. */
uint32_t cache_one_off(CodeCache *cache, uint64_t pc, uint64_t end);

/* False if the instruction is not all in executable memory. */
bool cache_decode(CodeCache *cache, uint64_t pc, Instruction *instruction);

/* The pc after `count` instructions, or at the first one that might not fall through. */
uint64_t cache_look_ahead(CodeCache *cache, uint64_t pc, uint64_t count);

/* Where the translations end, as an offset in the window. */
uint32_t cache_extent(const CodeCache *cache);

/* The program's state at a place in translated code. */
bool cache_locate(CodeCache *cache, uint32_t host, Mark *mark);
bool cache_is_live(const CodeCache *cache, uint32_t host);

/* Makes the store at pc a guarded one. False if it is one already, or cannot be. */
bool cache_guard_store(CodeCache *cache, uint64_t pc);

/* The same without looking: it has no effect on an instruction that cannot be guarded. */
void cache_guard(CodeCache *cache, uint64_t pc);

/* Asked, of each access or call that is translated, whether it is to go through GATE_PROBE. */
typedef struct {
    bool (*wants)(void *context, const Instruction *instruction, uint64_t fingerprint);
    void *context;
    bool ignores_accesses; /* it is asked of every instruction, and each is probed as a call is */
} ProbeChooser;

/* Applies to new translations; invalidate or flush the old. */
void cache_choose_probes(CodeCache *cache, ProbeChooser chooser);
void cache_flush(CodeCache *cache);

/* A digest of the few bytes at pc, by which generated code can be known at another address. */
uint64_t cache_fingerprint(CodeCache *cache, uint64_t pc);

/* A place in a live translation that holds pc. */
uint32_t cache_find(CodeCache *cache, uint64_t pc);

/* Makes the program pause, through GATE_EMULATE, before each instruction that is a breakpoint, or
 * that might touch one of the ranges in one of these ways (TOUCH_*). It may pause at others too. */
void cache_set_breakpoints(CodeCache *cache, const PcSet *breakpoints);
void cache_set_watched(CodeCache *cache, const Ranges *ranges, unsigned touches);
bool cache_is_inspected(const CodeCache *cache);

/* Whether it is neither inspected nor probed at its accesses. */
bool cache_is_plain(const CodeCache *cache);

/* A patch is likely to leave the surrounding code as it was; a replacement is not. */
typedef enum { CHANGE_PATCH, CHANGE_REPLACEMENT } Change;

/* Drops the translations of any byte in the range. Returns the extent of what they covered. */
Range cache_invalidate(CodeCache *cache, Range range, Change change);

/* A patched block is likely to run again, which would cost a stop. This translates those whose
 * patches are done, unless they are near the bytes that are about to be patched next. */
void cache_mend(CodeCache *cache, uint64_t next_patch);

/* Reports each live translation in the range to the source's `watch` again. */
void cache_rewatch(CodeCache *cache, Range range);

#endif
