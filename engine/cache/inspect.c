/* Breakpoints and watchpoints. Both are part of the translation, so the program's own bytes never
 * change, and a breakpoint holds for whatever code is at its address, now or later. */
#include "engine/cache/blocks.h"

void emit_inspection(const CodeCache *cache, Emitter *emitter, const Instruction *instruction)
{
    if (pc_set_has(&cache->breakpoints, instruction->pc))
        arch_emit_pause(emitter, instruction->pc);
    else if (cache->checked)
        arch_emit_access_check(emitter, instruction, cache->checked);
}

static void drop_missing(CodeCache *cache, const PcSet *these, const PcSet *from)
{
    VECTOR_EACH (pc, *these)
        if (!pc_set_has(from, *pc))
            cache_invalidate(cache, (Range){*pc, *pc + 1}, CHANGE_PATCH);
}

void cache_set_breakpoints(CodeCache *cache, const PcSet *breakpoints)
{
    drop_missing(cache, breakpoints, &cache->breakpoints);
    drop_missing(cache, &cache->breakpoints, breakpoints);
    cache->breakpoints.count = 0;
    VECTOR_APPEND(cache->breakpoints, breakpoints->items, breakpoints->count);
}

/* The checks stay once they are in, because a debugger removes its watchpoints at every stop. */
void cache_set_watched(CodeCache *cache, const Ranges *ranges, unsigned touches)
{
    if (touches & ~cache->checked) {
        cache->checked |= touches;
        cache_flush(cache);
    }
    if (ranges->count == cache->watched.count &&
        (!ranges->count || memcmp(ranges->items, cache->watched.items, VECTOR_BYTES(*ranges)) == 0))
        return;
    cache->watched.count = 0;
    VECTOR_APPEND(cache->watched, ranges->items, ranges->count);
    window_clear(cache->window, WINDOW_ACCESS_FILTER, ACCESS_FILTER_SIZE);
    VECTOR_EACH (range, *ranges)
        arch_filter_accesses(cache->window->base + WINDOW_ACCESS_FILTER, range->start, range->end);
}
