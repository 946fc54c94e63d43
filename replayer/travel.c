/* Every journey is made of legs, and every leg goes forward. */
#include "replayer/travel.h"

/* All in effort. A leg looks up from running after each slice. Checkpoints come at halving
 * distances before a known destination, and at a steady rate when there is none. Taking one costs
 * about as much as the shortest gap, so only steps, which come in numbers, get a closer one. */
#define SLICE (8 * MILLISECOND)
#define STEPPING_GAP (20 * MILLISECOND)
#define SHORTEST_GAP (150 * MILLISECOND)
#define STEADY_GAP (500 * MILLISECOND)

/* How far back the first search looks. Each next one doubles the distance. */
#define STEP_REACH MILLISECOND
#define CONTINUE_REACH (100 * MILLISECOND)

/* Only the last hit matters, so after this many a search skips half of what is left. */
enum { HITS_BEFORE_SKIPPING = 64 };
#define SHORTEST_SKIP (4 * EFFORT_OF_TICK)

typedef struct {
    Moment until;
    uint64_t until_effort;
    uint64_t gap;  /* between checkpoints, at least */
    bool observes; /* else nothing stops it, so its end is its destination */
    Motion motion;
    uint64_t steps_from; /* the thread is stepped only once it has this many ticks */
    Moment passed;       /* a breakpoint at this moment has been dealt with */
    Hit hit;
    Travel *travel;
} Leg;

Travel *travel_open(const char *path, const Focus *focus, uint64_t checkpoint_memory)
{
    Travel *travel = allocate_zeroed(sizeof *travel);
    travel->focus = *focus;
    travel->replay = replay_open(path);
    travel->history.memory_limit = checkpoint_memory;
    travel->watches.process = focus->process;
    return travel;
}

void travel_close(Travel *travel)
{
    replay_close(&travel->replay);
    history_free(&travel->history);
    VECTOR_FREE(travel->breakpoints);
    VECTOR_FREE(travel->watches.list);
    free(travel);
}

siginfo_t travel_signal(const Travel *travel)
{
    const Replay *replay = &travel->replay;
    siginfo_t info;
    memset(&info, 0, sizeof info);
    if (!replay->arrived || replay_now(replay).event != travel->focus.failure.event)
        return info;
    info.si_signo = travel->focus.signal;
    return info.si_signo && replay->fault.si_signo == info.si_signo ? replay->fault : info;
}

Process *travel_process(const Travel *travel)
{
    return engine_process(travel->replay.engine, travel->focus.process);
}

const Thread *travel_thread(const Travel *travel, uint64_t id)
{
    const Thread *thread = engine_thread(travel->replay.engine, id);
    return thread && (uint64_t)thread->process->id == travel->focus.process ? thread : NULL;
}

const Thread *travel_likeliest_thread(const Travel *travel, uint64_t id)
{
    const Thread *found = travel_thread(travel, id);
    if (!found)
        found = travel_thread(travel, (uint64_t)travel->replay.thread->id);
    VECTOR_EACH (thread, travel->replay.engine->threads)
        if (!found)
            found = travel_thread(travel, (uint64_t)(*thread)->id);
    if (!found)
        reader_damaged(travel->replay.reader, "a process outlives its threads");
    return found;
}

static bool is_heard(const Leg *leg, uint64_t thread)
{
    return !leg->motion.is_alone || thread == leg->motion.thread;
}

static void note_touch(void *context, const Touch *touch)
{
    Leg *leg = context;
    Travel *travel = leg->travel;
    uint64_t thread = touch->thread ? (uint64_t)touch->thread->id : 0;
    if (travel->on_touch)
        travel->on_touch(travel->context, touch);
    else if (is_heard(leg, thread))
        leg->hit = (Hit){.kind = HIT_WATCH,
                         .thread = thread,
                         .address = touch->range.start,
                         .touches = touch->watch->touches};
}

static Position limit_of_run(const Leg *leg, Moment now)
{
    const Thread *thread = leg->travel->replay.thread;
    uint64_t effort = smaller(SLICE, leg->until_effort - now.effort);
    Position limit = {thread->ticks + larger(effort / EFFORT_OF_TICK, 1), 0};
    if (leg->motion.steps && (uint64_t)thread->id == leg->motion.thread)
        limit.ticks = smaller(limit.ticks, leg->steps_from);
    bool ends_sooner = now.event == leg->until.event && position_before(leg->until.position, limit);
    return ends_sooner ? leg->until.position : limit;
}

/* Returns whether the thread has paused. */
static bool run(Leg *leg, const Watches *watches, Moment now)
{
    static const PcSet none;
    Travel *travel = leg->travel;
    Replay *replay = &travel->replay;
    bool breaks = leg->observes && replay->thread->process->space == travel_process(travel)->space;
    cache_set_breakpoints(replay->thread->process->space->cache,
                          breaks ? &travel->breakpoints : &none);
    watches_arm(watches, replay);
    return replay_run(replay, limit_of_run(leg, now));
}

static bool is_at_breakpoint(const Leg *leg, Moment now)
{
    const Travel *travel = leg->travel;
    const Thread *thread = travel_thread(travel, (uint64_t)travel->replay.thread->id);
    return leg->observes && thread && is_heard(leg, (uint64_t)thread->id) &&
           moment_before(leg->passed, now) &&
           pc_set_has(&travel->breakpoints, thread->registers.pc);
}

/* A thread that does not exist is at a position that no other can be at. */
static Position position_of_subject(const Leg *leg)
{
    const Thread *thread = travel_thread(leg->travel, leg->motion.thread);
    return thread ? position_of(thread) : AT_THE_EVENT;
}

static void note_movement(Leg *leg, Position before)
{
    Position after = position_of_subject(leg);
    HitKind kind = HIT_NOTHING;
    if (before.ticks != NEVER && after.ticks == NEVER)
        kind = leg->motion.is_alone ? HIT_THREAD_END : HIT_NOTHING;
    else if (before.ticks == NEVER && after.ticks != NEVER)
        kind = HIT_BEGIN;
    else if (leg->motion.steps && position_before(before, after) && after.ticks >= leg->steps_from)
        kind = HIT_STEP;
    if (!leg->hit.kind || kind == HIT_THREAD_END)
        leg->hit = (Hit){.kind = kind, .thread = leg->motion.thread};
}

static void offer_checkpoint(const Leg *leg, Moment now)
{
    uint64_t destination = smaller(leg->until.effort, leg->until_effort);
    uint64_t remaining = destination - smaller(destination, now.effort);
    history_offer(&leg->travel->history, &leg->travel->replay,
                  larger(leg->gap, leg->observes ? 0 : remaining));
}

/* Goes on until the first hit, or with HIT_NOTHING to the end of the leg. */
static Hit go(Leg leg)
{
    Travel *travel = leg.travel;
    Replay *replay = &travel->replay;
    Watches watches = leg.observes ? travel->watches : (Watches){0};
    watches.report = note_touch;
    watches.context = &leg;
    for (bool paused = false; !leg.hit.kind;) {
        Moment now = replay_now(replay);
        offer_checkpoint(&leg, now);
        if (!moment_before(now, leg.until) || now.effort >= leg.until_effort)
            break;
        if (leg.observes && travel->is_interrupted && travel->is_interrupted(travel->context))
            return (Hit){.kind = HIT_INTERRUPT};
        const Thread *thread = replay->thread;
        bool steps = leg.motion.steps && (uint64_t)thread->id == leg.motion.thread &&
                     thread->ticks >= leg.steps_from;
        if (paused && is_at_breakpoint(&leg, now))
            return (Hit){.kind = HIT_BREAKPOINT, .thread = (uint64_t)thread->id, .landing = now};

        Position before = position_of_subject(&leg);
        bool runs = !replay->arrived && !paused && !steps;
        replay->shows_output = leg.motion.shows_output;
        if (replay->arrived)
            watches_next_turn(&watches, replay);
        else if (!runs)
            watches_step(&watches, replay);
        paused = runs && run(&leg, &watches, now);
        note_movement(&leg, before);
        leg.hit.landing = leg.hit.kind == HIT_BEGIN ? replay_now(replay) : now;
    }
    return leg.hit;
}

static void seek_within(Travel *travel, Moment target, uint64_t effort, uint64_t gap)
{
    history_approach(&travel->history, &travel->replay, target, effort);
    go((Leg){.travel = travel, .until = target, .until_effort = effort, .gap = gap});
}

void travel_seek(Travel *travel, Moment target)
{
    seek_within(travel, target, NEVER, SHORTEST_GAP);
}

Hit travel_forward(Travel *travel, Motion motion)
{
    const Focus *focus = &travel->focus;
    bool fails_ahead = focus->signal && !motion.is_alone &&
                       moment_before(replay_now(&travel->replay), focus->failure);
    Hit hit = go((Leg){.travel = travel,
                       .until = fails_ahead ? focus->failure : focus->end,
                       .until_effort = NEVER,
                       .gap = STEADY_GAP,
                       .observes = true,
                       .motion = motion});
    if (!hit.kind)
        hit = (Hit){.kind = fails_ahead ? HIT_FAILURE : HIT_END,
                    .thread = fails_ahead ? 0 : motion.thread};
    return hit;
}

/* The last hit from the present to the end of the leg. */
static Hit search(Leg leg)
{
    Travel *travel = leg.travel;
    Hit last = {.kind = HIT_NOTHING};
    Moment skipped_from = {0};
    Moment skipped_to = {0};
    for (unsigned hits = 0;;) {
        Hit hit = go(leg);
        Moment now = replay_now(&travel->replay);
        if (hit.kind == HIT_INTERRUPT)
            return hit;
        if (!hit.kind && !skipped_to.event)
            return last;
        if (!hit.kind) { /* none since the skip, so the last may be within it */
            travel_seek(travel, skipped_from);
            leg.until = skipped_to;
            skipped_to.event = 0;
            continue;
        }
        if (hit.kind != HIT_THREAD_END)
            last = hit;
        if (hit.kind == HIT_BREAKPOINT)
            leg.passed = now;
        skipped_to.event = 0;
        uint64_t half = (leg.until.effort - now.effort) / 2;
        if (++hits >= HITS_BEFORE_SKIPPING && half >= SHORTEST_SKIP) {
            seek_within(travel, leg.until, now.effort + half, SHORTEST_GAP);
            skipped_from = now;
            skipped_to = replay_now(&travel->replay);
            hits = 0;
        }
    }
}

/* Goes about `reach` back from `from`, to a checkpoint if one is near enough. Most hits are close,
 * so the first search takes the very nearest. Returns true if that is as far as the focus goes. */
static bool rewind_by(Travel *travel, Moment from, uint64_t reach, bool is_first)
{
    Moment begin = travel->focus.begin;
    if (from.effort <= begin.effort + reach) {
        travel_seek(travel, begin);
        return true;
    }
    history_approach(&travel->history, &travel->replay, from,
                     from.effort - (is_first ? STEP_REACH : reach) / 2);
    uint64_t effort = replay_now(&travel->replay).effort;
    if (effort <= begin.effort || from.effort - effort > 3 * reach)
        seek_within(travel, from, from.effort - reach,
                    reach == STEP_REACH ? STEPPING_GAP : SHORTEST_GAP);
    return false;
}

Hit travel_back(Travel *travel, Motion motion)
{
    Moment origin = replay_now(&travel->replay);
    const Thread *stepped = motion.steps ? travel_thread(travel, motion.thread) : NULL;
    Leg leg = {.travel = travel,
               .until = origin,
               .until_effort = NEVER,
               .observes = true,
               .motion = motion,
               .steps_from = stepped && stepped->ticks ? stepped->ticks - 1 : 0};
    for (uint64_t reach = stepped ? STEP_REACH : CONTINUE_REACH;;) {
        bool is_last = rewind_by(travel, leg.until, reach, leg.until.effort == origin.effort);
        Moment from = replay_now(&travel->replay);
        leg.gap = larger(SHORTEST_GAP, reach / 8);
        Hit hit = search(leg);
        if (hit.kind == HIT_INTERRUPT)
            hit.landing = leg.until;
        if (!hit.kind && is_last)
            hit = (Hit){.kind = HIT_BEGIN, .thread = motion.thread, .landing = from};
        if (hit.kind) {
            travel_seek(travel, hit.landing);
            return hit;
        }
        leg.until = from;
        reach = larger(CONTINUE_REACH, origin.effort - from.effort);
    }
}
