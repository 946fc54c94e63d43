/* A thread can be switched out anywhere, and a schedule can name only some places well. So each
 * switch gets several names: its own instruction, and the bytecodes or calls on either side. */
#include "search/switches.h"

#include "recorder/cast.h"
#include "recorder/platform.h"
#include "recorder/wiring.h"
#include "replayer/replayer.h"

enum {
    LONG_TURN_WORK = 100000,
    EVENTS_SEARCHED = 20000, /* before the failure; of earlier ones only the forced are taken */
    MOST_FOUND = 40000,
    MOST_VISITS = 16 << 20,
    MOST_AT_ONE_SPOT = 8
};

typedef struct {
    Switch item;
    uint64_t starts; /* by the program, until then */
    bool was_named;
    bool met_program; /* one of its other threads ran meanwhile */
    bool is_kept;
} Found;

typedef struct {
    Replay replay;
    Symbols *symbols;
    Wiring *wiring; /* in the second replay */
    Cast cast;
    Starts starts;
    Spots spots;
    VECTOR(Found) found;
    VECTOR(size_t) out; /* indices of the switches whose threads have not run since */
    uint64_t turn_work;
    uint64_t event;
    bool is_recent;
} Finder;

/* What followed one event. */
typedef struct {
    Thread before;
    Record event;
    bool waits, was_signalled, was_sampled, has_idled, timed_out;
    VECTOR(int32_t) woken;
    int32_t started;
} Aftermath;

static void note_effect(Finder *finder, Aftermath *after, const Record *effect)
{
    const Thread *thread = engine_thread(finder->replay.engine, effect->thread);
    const Thread *started = cast_observe(&finder->cast, effect);
    bool is_own = effect->thread == after->event.thread;
    starts_observe(&finder->starts, effect, thread ? thread->role : ROLE_NONE);
    if (started && effect->kind == RECORD_CLONE)
        after->started = started->id;
    after->waits |= is_own && effect->kind == RECORD_WAIT;
    after->was_signalled |= is_own && effect->kind == RECORD_SIGNAL;
    after->was_sampled |= effect->kind == RECORD_SAMPLE && effect->value == SAMPLE_TIMER;
    after->has_idled |= effect->kind == RECORD_CLOCK && !effect->thread &&
                        effect->clock.advance >= 100 * MICROSECOND;
    after->timed_out |=
        thread && thread->role == ROLE_NONE &&
        (effect->kind == RECORD_SIGNAL || (effect->kind == RECORD_WAKE && effect->wake.timed_out));
    if (effect->kind == RECORD_WAKE)
        VECTOR_PUSH(after->woken, (int32_t)effect->thread);
}

static Aftermath replay_event(Finder *finder, bool counts)
{
    static const uint64_t nowhere[MAX_SPOTS];
    Replay *replay = &finder->replay;
    while (!replay->arrived) {
        if (finder->wiring)
            wiring_before_run(finder->wiring, replay->thread, counts ? nowhere : NULL);
        replay_run(replay, AT_THE_EVENT);
        if (finder->wiring)
            wiring_after_run(finder->wiring, replay->thread);
    }
    finder->event++;
    Aftermath after = {.before = *replay->thread, .event = replay->expected};
    starts_observe(&finder->starts, &after.event, after.before.role);
    for (Record effect; replay_next_effect(replay, &effect);) {
        replay_apply(replay, &effect);
        if (finder->wiring)
            wiring_observe(finder->wiring, &effect);
        else
            note_effect(finder, &after, &effect);
    }
    return after;
}

/* `visit` is what to add to the count so far: 0 for a bytecode that has begun. */
static void add_naming(Finder *finder, Switch *item, SpotKind kind, const Place *place)
{
    if (item->naming_count == MOST_NAMINGS ||
        (kind == SPOT_BYTECODE && place->offset == NO_BYTECODE))
        return;
    Spot spot = {.kind = kind, .number = kind == SPOT_WITHIN ? 0 : place->offset};
    snprintf(spot.name, sizeof spot.name, "%s", *place->name ? place->name : place->module);
    steady_name(spot.name);
    item->namings[item->naming_count++] =
        (Naming){spots_add(&finder->spots, &spot), kind != SPOT_BYTECODE};
}

static void name_java_frame(Finder *finder, Switch *item, const Stack *stack, const Place *frame,
                            bool is_past)
{
    const Place *caller =
        frame < &VECTOR_LAST(*stack) && place_is_java(frame + 1) ? frame + 1 : frame;
    const Place *after = frame->is_leaving ? caller : frame;
    if (is_past)
        add_naming(finder, item, SPOT_WITHIN, after);
    add_naming(finder, item, SPOT_BYTECODE, frame->is_entering ? caller : frame);
    if (!is_past)
        add_naming(finder, item, SPOT_WITHIN, after);
}

/* The call in the program's own code, or the instruction after it. */
static void name_native_call(Finder *finder, Switch *item, const Space *space, Place call,
                             bool is_past)
{
    static const uint8_t lengths[] = {5, 4, 6, 2, 3, 7}; /* the likeliest first, on any ISA */
    for (size_t i = 0; !is_past && i < COUNT_OF(lengths); i++) {
        Instruction instruction;
        if (!cache_decode(space->cache, call.pc - lengths[i], &instruction) ||
            instruction.flow != FLOW_CALL || instruction.length != lengths[i])
            continue;
        call.offset -= lengths[i];
        add_naming(finder, item, SPOT_OFFSET, &call);
        item->namings[item->naming_count - 1].visit = 0;
        return;
    }
    add_naming(finder, item, SPOT_OFFSET, &call);
}

static void name_place(Finder *finder, Switch *item, const Thread *thread, bool is_after_call)
{
    Stack stack = symbols_stack(finder->symbols, thread);
    const Place *top = stack.items, *java = NULL, *telling = stack_telling_place(&stack);
    VECTOR_EACH (place, stack)
        java = !java && place_is_java(place) && place->kind != PLACE_JNI ? place : java;
    if (stack.count > 1 && telling == top && top->kind == PLACE_NATIVE && !*top->name)
        telling = *top[1].name ? top + 1 : top; /* a stub of the linker's */
    bool is_in_library = telling != top && telling->kind == PLACE_NATIVE;
    const Space *space = thread->process->space;
    if (java)
        name_java_frame(finder, item, &stack, java,
                        is_after_call || (java == top && top->kind != PLACE_INTERPRETED));
    else if (!cast_member(&finder->cast, (uint64_t)thread->id)->is_named &&
             thread->role == ROLE_NONE && thread->ticks < LONG_TURN_WORK && platform_is_jvm(space))
        add_naming(finder, item, SPOT_START, &(Place){0});
    else if (is_in_library)
        name_native_call(finder, item, space, *telling, is_after_call);
    item->exact = top && !is_after_call && !place_is_java(top) ? item->naming_count : 0;
    if (top && top->kind == PLACE_NATIVE)
        add_naming(finder, item, SPOT_OFFSET, top);
    else if (top && top != java)
        add_naming(finder, item, SPOT_CODE,
                   &(Place){.offset = cache_fingerprint(space->cache, thread->registers.pc)});
    if (java && telling != java && place_is_java(telling))
        name_java_frame(finder, item, &stack, telling, is_after_call);
    else if (!java && is_in_library)
        name_native_call(finder, item, space, *telling, !is_after_call);
    VECTOR_FREE(stack);
}

typedef enum { CAUSE_PREEMPTED, CAUSE_CALLED, CAUSE_STARTED, CAUSE_SAMPLED } Cause;

static void add_switch(Finder *finder, const Thread *thread, Cause cause, SwitchRank rank)
{
    if (!thread || !thread->process->space || thread->role == ROLE_COMPILER ||
        finder->found.count >= (size_t)MOST_FOUND << finder->is_recent ||
        (!finder->is_recent && rank != SWITCH_FORCED))
        return;
    if (cause == CAUSE_PREEMPTED)
        cast_refresh(&finder->cast, thread);
    Found found = {.item = {.rank = thread->role == ROLE_NONE ? rank : SWITCH_OF_JVM,
                            .is_sample = cause == CAUSE_SAMPLED,
                            .actor = cast_actor(&finder->cast, thread->id),
                            .resumed_at = cause == CAUSE_SAMPLED ? finder->event : NEVER,
                            .thread = thread->id,
                            .event = finder->event},
                   .starts = finder->starts.by_program.count,
                   .was_named = cast_member(&finder->cast, (uint64_t)thread->id)->is_named,
                   .met_program = cause == CAUSE_SAMPLED};
    if (cause == CAUSE_STARTED)
        add_naming(finder, &found.item, SPOT_START, &(Place){0});
    else
        name_place(finder, &found.item, thread, cause == CAUSE_CALLED);
    if (!found.item.naming_count)
        return;
    VECTOR_PUSH(finder->found, found);
    if (cause != CAUSE_SAMPLED)
        VECTOR_PUSH(finder->out, finder->found.count - 1);
}

static void note_turn(Finder *finder, const Thread *thread)
{
    for (size_t i = finder->out.count; i-- > 0;) {
        Found *found = &finder->found.items[finder->out.items[i]];
        if (found->item.thread != thread->id) {
            found->met_program |= thread->role == ROLE_NONE;
            continue;
        }
        found->item.resumed_at = finder->event;
        VECTOR_REMOVE(finder->out, i);
    }
}

static void note_switches(Finder *finder, const Aftermath *after)
{
    const Engine *engine = finder->replay.engine;
    const Thread *next = finder->replay.thread,
                 *thread = engine_thread(engine, after->event.thread);
    bool is_preempted = after->event.kind == RECORD_PREEMPT;
    finder->turn_work += work_of(&after->event);
    if (thread && after->was_sampled && after->was_signalled && is_preempted && !after->has_idled)
        add_switch(finder, &after->before, CAUSE_SAMPLED, SWITCH_FORCED);
    if (thread && !after->waits && (next != thread || after->has_idled))
        add_switch(finder, after->was_signalled ? &after->before : thread,
                   is_preempted ? CAUSE_PREEMPTED : CAUSE_CALLED,
                   finder->turn_work < LONG_TURN_WORK ? SWITCH_FORCED : SWITCH_PASSIVE);
    if (next != thread)
        finder->turn_work = 0;
    if (after->has_idled && after->timed_out)
        VECTOR_EACH (index, finder->out) {
            finder->found.items[*index].item.timeouts++;
            finder->found.items[*index].met_program = true;
        }
    VECTOR_EACH (woken, after->woken)
        if (*woken != next->id)
            add_switch(finder, engine_thread(engine, (uint64_t)*woken), CAUSE_CALLED,
                       SWITCH_PASSIVE);
    if (after->started != next->id)
        add_switch(finder, engine_thread(engine, (uint64_t)after->started), CAUSE_STARTED,
                   SWITCH_PASSIVE);
}

static void settle_names_and_ranks(Finder *finder)
{
    Phases phases = starts_finish(&finder->starts);
    VECTOR_EACH (found, finder->found) {
        Switch *item = &found->item;
        Actor last = cast_actor(&finder->cast, item->thread);
        if (!found->was_named || strcmp(last.name, item->actor.name) == 0)
            item->actor = last;
        if (!found->met_program || cast_member(&finder->cast, (uint64_t)item->thread)->is_jvms_own)
            item->rank = SWITCH_OF_JVM;
        if (phases.count && found->starts < phases.starts[0])
            item->rank = SWITCH_AT_START;
    }
}

/* Takes the switches of one rank, from both ends of the run by turns. Returns how many. */
static size_t choose_switches(Finder *finder, SwitchRank rank, size_t room, Spots *kept_spots)
{
    VECTOR(const Switch *) kept = {0};
    for (size_t i = 0, count = finder->found.count; i < count && kept.count < room; i++) {
        Found *found = &finder->found.items[i % 2 ? i / 2 : count - 1 - i / 2];
        Switch *item = &found->item;
        size_t alike = 0;
        VECTOR_EACH (other, kept)
            alike += (*other)->thread == item->thread &&
                     item->namings[0].spot == (*other)->namings[0].spot;
        if (item->rank != rank || alike >= MOST_AT_ONE_SPOT ||
            kept_spots->count + MOST_NAMINGS > MOST_SWITCH_SPOTS)
            continue;
        for (size_t naming = 0; naming < item->naming_count; naming++)
            spots_add(kept_spots, &finder->spots.items[item->namings[naming].spot]);
        found->is_kept = true;
        VECTOR_PUSH(kept, item);
    }
    free(kept.items);
    return kept.count;
}

static void publish(Finder *finder, Switches *switches)
{
    static const size_t shares[] = {[SWITCH_FORCED] = MAX_STEPS * 5 / 8,
                                    [SWITCH_PASSIVE] = MAX_STEPS / 4,
                                    [SWITCH_OF_JVM] = MAX_STEPS / 8,
                                    [SWITCH_AT_START] = MAX_STEPS / 8};
    Spots spots = {0};
    for (size_t rank = 0, room = MAX_STEPS; rank < COUNT_OF(shares); rank++)
        room -= choose_switches(finder, (SwitchRank)rank, smaller(shares[rank], room), &spots);
    VECTOR_EACH (found, finder->found) {
        Switch item = found->item;
        if (!found->is_kept)
            continue;
        for (Naming *naming = item.namings; naming < item.namings + item.naming_count; naming++)
            naming->spot = spots_add(&spots, &finder->spots.items[naming->spot]);
        switches->items[switches->count++] = item;
    }
    VECTOR_EACH (spot, spots)
        switches->spots[switches->spot_count++] = *spot;
    VECTOR_FREE(spots);
}

/* Like the next, it ends with its process, and frees nothing. */
static void find_places(const Incident *incident, void *switches)
{
    static Finder finder;
    finder = (Finder){.replay = replay_open(incident->path), .symbols = symbols_create()};
    finder.cast = (Cast){.engine = finder.replay.engine, .symbols = finder.symbols};
    cast_refresh(&finder.cast, finder.replay.thread);
    bool is_livelock = incident->limits.work != NEVER;
    for (uint64_t work = 0; finder.replay.thread && !finder.replay.hung && work < incident->work;) {
        note_turn(&finder, finder.replay.thread);
        Aftermath after = replay_event(&finder, false);
        work += work_of(&after.event);
        finder.is_recent = is_livelock || finder.event + EVENTS_SEARCHED > incident->last_event;
        if (finder.replay.thread && !finder.replay.hung)
            note_switches(&finder, &after);
        VECTOR_FREE(after.woken);
    }
    settle_names_and_ranks(&finder);
    publish(&finder, switches);
}

/* Counting slows hot code down a hundredfold. So a thread is counted only while it has switches to
 * come, and once that has cost much, only forced ones are waited for. */
static bool is_affordable(const Finder *finder, const Switch *item)
{
    return wiring_total(finder->wiring) <
           (item->rank == SWITCH_FORCED ? MOST_VISITS : MOST_VISITS / 8);
}

static bool has_switch_to_come(const Finder *finder, const Switches *switches, size_t first)
{
    for (size_t i = first; i < switches->count; i++)
        if (switches->items[i].thread == finder->replay.thread->id &&
            is_affordable(finder, &switches->items[i]))
            return true;
    return false;
}

static void count_visits(const Incident *incident, void *shared)
{
    static Finder finder;
    Switches *switches = shared;
    finder = (Finder){.replay = replay_open(incident->path), .symbols = symbols_create()};
    VECTOR_APPEND(finder.spots, switches->spots, switches->spot_count);
    finder.wiring = wiring_create(finder.replay.engine, finder.symbols, &finder.spots);
    for (size_t i = 0; i < switches->count; i++) {
        Switch *item = &switches->items[i];
        while (finder.event < item->event && is_affordable(&finder, item))
            replay_event(&finder, has_switch_to_come(&finder, switches, i));
        if (!is_affordable(&finder, item)) {
            item->rank = SWITCH_UNCOUNTED;
            continue;
        }
        const uint64_t *visits = wiring_visits(finder.wiring, item->thread);
        for (Naming *naming = item->namings; naming < item->namings + item->naming_count; naming++)
            naming->visit = larger(naming->visit + visits[naming->spot], 1);
        switches->visits = wiring_total(finder.wiring);
    }
}

const Switches *switches_find(const Incident *incident)
{
    Switches *switches = allocate_shared(sizeof *switches);
    incident_replay_apart(incident, find_places, switches);
    incident_replay_apart(incident, count_visits, switches);
    return switches;
}
