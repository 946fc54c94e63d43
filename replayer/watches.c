/* Before an instruction or an effect, notes what it may touch and what is there; afterwards, looks
 * again. An access that is not certain counts as a write only where it changed something. */
#include "replayer/watches.h"

/* Part of a watch, and where some address space sees it. */
typedef struct {
    const Watch *watch;
    Range own;
    uint64_t seen_at;
} View;

typedef VECTOR(View) Views;

typedef struct {
    const Watch *watch;
    Range range;
    DataAccess access;
    uint8_t *before;
} Suspicion;

typedef VECTOR(Suspicion) Suspicions;

const char *watch_refusal(uint64_t address, uint64_t size)
{
    if (!size || size > MAX_WATCH_SIZE)
        return "the size must be from 1 to 65536 bytes";
    if (address > ARCH_USER_LIMIT - size ||
        (address + size > ARCH_WINDOW && address < ARCH_WINDOW + WINDOW_SIZE))
        return "no program can have memory there";
    return NULL;
}

static Range overlap(Range a, Range b)
{
    return (Range){larger(a.start, b.start), smaller(a.end, b.end)};
}

static uint64_t size_of(Range range)
{
    return range.end > range.start ? range.end - range.start : 0;
}

static Range offsets_of(const Region *region)
{
    return (Range){region->offset, region_offset_of(region, region->end)};
}

static const Space *watched_space(const Watches *watches, const Replay *replay)
{
    return engine_process(replay->engine, watches->process)->space;
}

static void add_shared_views(Views *views, const Watch *watch, const Region *own,
                             const Space *space, bool is_own_space)
{
    VECTOR_EACH (region, space->regions) {
        if (region->file != own->file || !(region->flags & MAPPING_SHARED))
            continue;
        Range common = overlap(offsets_of(own), offsets_of(region));
        uint64_t start = own->start + (common.start - own->offset);
        uint64_t seen_at = region->start + (common.start - region->offset);
        if (size_of(common) && !(is_own_space && seen_at == start))
            VECTOR_PUSH(*views, (View){watch, {start, start + size_of(common)}, seen_at});
    }
}

static Views views_in(const Watches *watches, const Replay *replay, const Space *space)
{
    Views views = {0};
    VECTOR_EACH (watch, watches->list) {
        const Space *own = watched_space(watches, replay);
        if (space == own)
            VECTOR_PUSH(views, (View){watch, watch->range, watch->range.start});
        EACH_REGION (region, own, watch->range) {
            Region part = region_clipped(region, watch->range);
            if (part.flags & MAPPING_SHARED)
                add_shared_views(&views, watch, &part, space, space == own);
        }
    }
    return views;
}

static Range seen_range(const View *view)
{
    return (Range){view->seen_at, view->seen_at + size_of(view->own)};
}

void watches_arm(const Watches *watches, const Replay *replay)
{
    const Space *space = replay->thread->process->space;
    Views views = views_in(watches, replay, space);
    Ranges ranges = {0};
    unsigned touches = 0;
    VECTOR_EACH (view, views) {
        VECTOR_PUSH(ranges, seen_range(view));
        touches |= view->watch->touches;
    }
    cache_set_watched(space->cache, &ranges, touches);
    VECTOR_FREE(ranges);
    VECTOR_FREE(views);
}

static uint8_t *contents(const Space *space, Range range)
{
    uint8_t *bytes = reallocate(NULL, size_of(range));
    if (space_read(space, range.start, bytes, size_of(range)))
        return bytes;
    free(bytes);
    return NULL;
}

static void suspect(const Watches *watches, const Replay *replay, const Space *space,
                    DataAccess access, Suspicions *suspicions)
{
    Views views = views_in(watches, replay, space);
    VECTOR_EACH (view, views) {
        Range seen = overlap(seen_range(view), (Range){access.start, access.end});
        if (!size_of(seen) || !(access.touches & view->watch->touches))
            continue;
        uint64_t start = view->own.start + (seen.start - view->seen_at);
        Range range = {start, start + size_of(seen)};
        VECTOR_PUSH(*suspicions, (Suspicion){view->watch, range, access,
                                             contents(watched_space(watches, replay), range)});
    }
    VECTOR_FREE(views);
}

/* Leaves out the bytes at either end that are as they were. */
static void narrow_to_change(Touch *touch)
{
    size_t end = size_of(touch->range);
    size_t first = 0;
    while (first < end && touch->before[first] == touch->after[first])
        first++;
    while (end > first && touch->before[end - 1] == touch->after[end - 1])
        end--;
    touch->range = (Range){touch->range.start + first, touch->range.start + end};
    touch->before += first;
    touch->after += first;
}

/* `culprit` says who acted. If it was cut short by a fault, nothing is certain. */
static void settle(const Watches *watches, const Replay *replay, Suspicions *suspicions,
                   Touch culprit, bool completed)
{
    VECTOR_EACH (suspicion, *suspicions) {
        const DataAccess *access = &suspicion->access;
        uint8_t *after = contents(watched_space(watches, replay), suspicion->range);
        Touch touch = culprit;
        touch.watch = suspicion->watch;
        touch.range = suspicion->range;
        touch.width = access->end - access->start;
        touch.before = suspicion->before;
        touch.after = after;
        if (access->by_kernel)
            touch.kernel_action = record_layouts[RECORD_WRITE].name;
        bool is_read =
            access->touches & touch.watch->touches & TOUCH_READ && touch.width < ARCH_USER_LIMIT;
        if (!completed || !(access->is_certain || is_read)) {
            if (touch.before && after)
                narrow_to_change(&touch);
            touch.width = size_of(touch.range);
        }
        if (after && touch.width)
            watches->report(watches->context, &touch);
        free(after);
        free(suspicion->before);
    }
    VECTOR_FREE(*suspicions);
}

void watches_step(const Watches *watches, Replay *replay)
{
    const Thread *thread = replay->thread;
    const Space *space = thread->process->space;
    Registers registers = thread->registers;
    Position before = position_of(thread);
    Suspicions suspicions = {0};
    Instruction instruction;
    if (watches->list.count && cache_decode(space->cache, registers.pc, &instruction)) {
        DataAccess accesses[MAX_DATA_ACCESSES];
        size_t count = arch_accesses(&instruction, &registers, accesses);
        for (size_t i = 0; i < count; i++)
            suspect(watches, replay, space, accesses[i], &suspicions);
    }
    replay_step(replay);
    settle(watches, replay, &suspicions,
           (Touch){.event = replay_now(replay).event, .thread = thread, .registers = &registers},
           position_before(before, position_of(thread)));
}

static void apply(const Watches *watches, Replay *replay, const Record *effect, uint64_t event)
{
    static const bool changes_memory[RECORD_KINDS] = {
        [RECORD_WRITE] = true,    [RECORD_SIGNAL] = true, [RECORD_MAP] = true,
        [RECORD_REMAP] = true,    [RECORD_ADVISE] = true, [RECORD_FILE_DATA] = true,
        [RECORD_FILE_SIZE] = true};
    if (!watches->list.count || !changes_memory[effect->kind]) {
        replay_apply(replay, effect);
        return;
    }
    const Thread *thread = engine_thread(replay->engine, effect->thread);
    Registers registers = thread ? thread->registers : (Registers){0};
    const Space *space = watched_space(watches, replay);
    DataAccess access = {.end = UINT64_MAX, .touches = TOUCH_WRITE};
    if (effect->kind == RECORD_WRITE && thread && thread->process->space) {
        space = thread->process->space;
        access = (DataAccess){effect->value, effect->value + effect->size, TOUCH_WRITE, true, true};
    }
    Suspicions suspicions = {0};
    suspect(watches, replay, space, access, &suspicions);
    replay_apply(replay, effect);
    settle(watches, replay, &suspicions,
           (Touch){.event = event,
                   .thread = thread,
                   .registers = &registers,
                   .kernel_action = record_layouts[effect->kind].name},
           true);
}

void watches_next_turn(const Watches *watches, Replay *replay)
{
    uint64_t event = replay_now(replay).event;
    for (Record effect; replay_next_effect(replay, &effect);)
        apply(watches, replay, &effect, event);
}
