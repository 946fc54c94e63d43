/* Steps match in any order, and each once. A hold ends when its condition is met, when its time is
 * up, or when nothing else can happen. */
#include "recorder/steering.h"

#include "recorder/cast.h"
#include "recorder/platform.h"
#include "recorder/wiring.h"

#define DEFAULT_DURATION (10 * SECOND)
/* A JVM's threads often wait for one another in passing. A longer wait is the program's. */
#define SHORTEST_BLOCK (20 * MILLISECOND)

/* A thread that has spun for this much work in a row is taken to be waiting. */
enum { SPIN_WORK = 1000000, SPIN_TURN_WORK = 16000 };

typedef struct {
    size_t step;
    int32_t thread;
    uint64_t since;
    uint64_t deadline;
    uint64_t waits; /* of the others, or blocks of the other, that are over */
    int32_t blocked;
    uint64_t blocked_since;
    bool is_taken; /* from the scheduler */
    size_t runner_count;
    int32_t runners[MOST_RUNNERS];
} ActiveHold;

typedef struct {
    int32_t thread;
    uint64_t work;
} Spinner;

struct Steering {
    Engine *engine;
    Scheduler *scheduler;
    Kernel *kernel;
    const Spots *spots;
    Symbols *symbols;
    Wiring *wiring;
    Cast cast;
    Trial *trial; /* null before the beginning */
    bool has_ended;
    bool is_met[MAX_STEPS]; /* by the other's reaching its spot, or ending */
    uint32_t matched;
    VECTOR(ActiveHold) holds; /* in the order of their steps */
    VECTOR(Spinner) spinners;
    bool ends_turn;
    int32_t last_waiter;
    uint64_t reviewed_at;
    uint64_t patience;
    uint64_t counts_until;  /* by wiring_total */
    uint64_t waiting_until; /* the timeout that the holds are letting come */
    uint64_t stop_at[MAX_SPOTS];
};

Steering *steering_create(Engine *engine, Scheduler *scheduler, const Spots *spots)
{
    Steering *steering = allocate_zeroed(sizeof *steering);
    steering->engine = engine;
    steering->scheduler = scheduler;
    steering->spots = spots;
    steering->symbols = symbols_create();
    steering->wiring = wiring_create(engine, steering->symbols, spots);
    steering->cast = (Cast){.engine = engine, .symbols = steering->symbols};
    return steering;
}

static bool awaits_juncture(const Steering *steering, size_t index)
{
    return steering->trial->steps[index].until == UNTIL_REACHES && !steering->is_met[index] &&
           steering->trial->outcomes[index].state <= STEP_HELD;
}

/* The threads that are there already may have passed a juncture. */
static void catch_up(Steering *steering, const Thread *thread)
{
    uint64_t *visits = wiring_visits(steering->wiring, thread->id);
    for (size_t i = 0; i < steering->trial->count; i++) {
        const ScheduleStep *step = &steering->trial->steps[i];
        if (step->at.is_from_now)
            visits[step->at.spot] = 0;
        steering->trial->outcomes[i].has_thread |=
            cast_matches(&steering->cast, thread->id, &step->at.actor);
        if (step->until == UNTIL_REACHES && !step->other.is_from_now &&
            cast_matches(&steering->cast, thread->id, &step->other.actor))
            steering->is_met[i] |= visits[step->other.spot] >= step->other.visit;
    }
}

static void begin_hold(Steering *steering, size_t index, const Thread *thread)
{
    const ScheduleStep *step = &steering->trial->steps[index];
    StepOutcome *outcome = &steering->trial->outcomes[index];
    uint64_t now = engine_now(steering->engine);
    outcome->order = steering->matched++;
    outcome->actor = cast_actor(&steering->cast, thread->id);
    outcome->place = symbols_place(steering->symbols, thread->process, &thread->registers);
    if (steering->trial->count <= MOST_STEPS_PLACED) {
        Stack stack = symbols_stack(steering->symbols, thread);
        outcome->own_place = stack.count ? *stack_telling_place(&stack) : outcome->place;
        VECTOR_FREE(stack);
    }
    outcome->state = step->is_sample || steering->is_met[index] ? STEP_DONE : STEP_HELD;
    steering->ends_turn |= step->is_sample || outcome->state == STEP_HELD;
    if (step->is_sample)
        kernel_hasten_sample(steering->kernel, thread);
    if (outcome->state != STEP_HELD)
        return;
    if (!steering->holds.count)
        steering->reviewed_at = now;
    size_t place;
    VECTOR_SEARCH(place, steering->holds, hold, hold->step < index);
    VECTOR_INSERT(
        steering->holds, place,
        (ActiveHold){.step = index,
                     .thread = thread->id,
                     .since = now,
                     .deadline = now + (step->duration ? step->duration : DEFAULT_DURATION)});
}

static ActiveHold *hold_of(const Steering *steering, int32_t thread)
{
    VECTOR_EACH (hold, steering->holds)
        if (hold->thread == thread)
            return hold;
    return NULL;
}

static bool is_at_juncture(Steering *steering, const Thread *thread, const Juncture *juncture,
                           bool starts)
{
    bool is_there =
        starts ? steering->spots->items[juncture->spot].kind == SPOT_START
               : wiring_visits(steering->wiring, thread->id)[juncture->spot] == juncture->visit &&
                     steering->stop_at[juncture->spot] == juncture->visit;
    return is_there && cast_matches(&steering->cast, thread->id, &juncture->actor);
}

static void match_junctures(Steering *steering, const Thread *thread, bool starts)
{
    Trial *trial = steering->trial;
    for (size_t i = 0; i < trial->count; i++)
        if (trial->outcomes[i].state == STEP_UNMATCHED && !hold_of(steering, thread->id) &&
            is_at_juncture(steering, thread, &trial->steps[i].at, starts))
            begin_hold(steering, i, thread);
    const ActiveHold *own = hold_of(steering, thread->id);
    for (size_t i = 0; i < trial->count; i++)
        if (awaits_juncture(steering, i) && !(own && own->step == i) &&
            is_at_juncture(steering, thread, &trial->steps[i].other, starts)) {
            steering->is_met[i] = true;
            steering->ends_turn |= trial->outcomes[i].state == STEP_HELD;
        }
}

void steering_begin(Steering *steering, Kernel *kernel, Trial *trial)
{
    steering->kernel = kernel;
    steering->trial = trial;
    steering->patience = trial->patience;
    steering->counts_until = saturating_add(wiring_total(steering->wiring), trial->most_visits);
    memset(trial->outcomes, 0, trial->count * sizeof *trial->outcomes);
    char *text = schedule_text(steering->spots, trial->steps, trial->count);
    journal(kernel, &(Record){.kind = RECORD_SCHEDULE, .data = text, .size = strlen(text)});
    free(text);
    VECTOR_EACH (thread, steering->engine->threads) {
        catch_up(steering, *thread);
        if (!(*thread)->ticks && !platform_is_jvm((*thread)->process->space))
            match_junctures(steering, *thread, true);
    }
}

static void tell_runners(Steering *steering, const ActiveHold *hold)
{
    StepOutcome *outcome = &steering->trial->outcomes[hold->step];
    outcome->duration = engine_now(steering->engine) - hold->since;
    outcome->runner_count = (uint32_t)hold->runner_count;
    for (size_t i = 0; i < hold->runner_count; i++) {
        int32_t runner = hold->runners[i];
        outcome->runners[i] = cast_actor(&steering->cast, runner);
        outcome->leaving = cast_member(&steering->cast, (uint64_t)runner)->has_ended ? LEFT_ENDED
                           : hold_of(steering, runner)                               ? LEFT_HELD
                           : steering->last_waiter == runner                         ? LEFT_BLOCKED
                                                                                     : LEFT_RUNNING;
    }
}

static void release(Steering *steering, const ActiveHold *hold, StepState state)
{
    tell_runners(steering, hold);
    steering->trial->outcomes[hold->step].state = state;
    if (scheduler_take(steering->scheduler, hold->thread) || hold->is_taken)
        VECTOR_INSERT(steering->scheduler->ready, 0, (Candidate){.thread = hold->thread});
    size_t index = (size_t)(hold - steering->holds.items);
    VECTOR_REMOVE(steering->holds, index);
    steering->waiting_until = 0;
}

void steering_end(Steering *steering)
{
    while (steering->holds.count)
        release(steering, steering->holds.items, STEP_EXPIRED);
    steering->has_ended = true;
}

void steering_destroy(Steering *steering)
{
    for (size_t i = 0; steering->trial && i < steering->trial->count; i++) {
        StepOutcome *outcome = &steering->trial->outcomes[i];
        cast_tell_apart(&steering->cast, &outcome->actor);
        for (size_t runner = 0; runner < outcome->runner_count; runner++)
            cast_tell_apart(&steering->cast, &outcome->runners[runner]);
    }
    wiring_destroy(steering->wiring);
    symbols_destroy(steering->symbols);
    VECTOR_FREE(steering->cast.members);
    VECTOR_FREE(steering->holds);
    VECTOR_FREE(steering->spinners);
    free(steering);
}

static void note_wait(Steering *steering, ActiveHold *hold, const Record *record)
{
    const ScheduleStep *step = &steering->trial->steps[hold->step];
    int32_t thread = (int32_t)record->thread;
    if (step->until != UNTIL_BLOCKS || !cast_matches(&steering->cast, thread, &step->other.actor))
        return;
    if (record->kind == RECORD_WAIT && !hold->blocked) {
        hold->blocked = thread;
        hold->blocked_since = engine_now(steering->engine);
    } else if (record->kind == RECORD_WAKE && hold->blocked == thread) {
        hold->blocked = 0;
        hold->waits += record->wake.timed_out ||
                       engine_now(steering->engine) - hold->blocked_since >= SHORTEST_BLOCK;
    }
}

static void note_exit(Steering *steering, int32_t thread)
{
    for (size_t i = 0; i < steering->trial->count; i++)
        steering->is_met[i] |=
            steering->trial->steps[i].until == UNTIL_ENDS &&
            cast_matches(&steering->cast, thread, &steering->trial->steps[i].other.actor);
    for (size_t i = steering->holds.count; i-- > 0;) {
        const ActiveHold *hold = &steering->holds.items[i];
        if (!engine_thread(steering->engine, (uint64_t)hold->thread))
            release(steering, hold, STEP_HELD);
    }
}

void steering_observe(Steering *steering, const Record *record)
{
    wiring_observe(steering->wiring, record);
    const Thread *started = cast_observe(&steering->cast, record);
    if (!steering->trial || steering->has_ended)
        return;
    if (started)
        match_junctures(steering, started, true);
    if (record->kind == RECORD_THREAD_EXIT || record->kind == RECORD_PROCESS_EXIT)
        note_exit(steering, (int32_t)record->thread);
    if (record->kind == RECORD_WAIT && !cast_member(&steering->cast, record->thread)->is_jvms_own)
        steering->last_waiter = (int32_t)record->thread;
    if (record->kind == RECORD_WAIT || record->kind == RECORD_WAKE)
        VECTOR_EACH (hold, steering->holds)
            note_wait(steering, hold, record);
}

/* Returns whether the juncture may be this thread's. */
static bool look_out_for(Steering *steering, const Thread *thread, const Juncture *juncture)
{
    if (cast_member(&steering->cast, (uint64_t)thread->id)->is_named &&
        !cast_matches(&steering->cast, thread->id, &juncture->actor))
        return false;
    uint64_t *stop_at = &steering->stop_at[juncture->spot];
    if (juncture->visit > wiring_visits(steering->wiring, thread->id)[juncture->spot] &&
        (!*stop_at || juncture->visit < *stop_at))
        *stop_at = juncture->visit;
    return true;
}

void steering_before_run(Steering *steering, const Thread *thread)
{
    const Trial *trial = steering->trial;
    bool counts = !trial;
    memset(steering->stop_at, 0, steering->spots->count * sizeof *steering->stop_at);
    bool may_match =
        trial && !steering->has_ended && wiring_total(steering->wiring) < steering->counts_until;
    for (size_t i = 0; may_match && i < trial->count; i++) {
        if (trial->outcomes[i].state == STEP_UNMATCHED)
            counts |= look_out_for(steering, thread, &trial->steps[i].at);
        if (awaits_juncture(steering, i))
            counts |= look_out_for(steering, thread, &trial->steps[i].other);
    }
    wiring_before_run(steering->wiring, thread, counts ? steering->stop_at : NULL);
}

static void note_runner(ActiveHold *hold, int32_t thread)
{
    size_t place = 0;
    while (place < hold->runner_count && hold->runners[place] != thread)
        place++;
    if (place == hold->runner_count && hold->runner_count < MOST_RUNNERS)
        hold->runner_count++;
    place = place < MOST_RUNNERS ? place : 0;
    memmove(hold->runners + place, hold->runners + place + 1,
            (hold->runner_count - place - 1) * sizeof thread);
    hold->runners[hold->runner_count - 1] = thread;
}

static Spinner *spinner(Steering *steering, int32_t thread)
{
    VECTOR_EACH (known, steering->spinners)
        if (known->thread == thread)
            return known;
    VECTOR_PUSH(steering->spinners, (Spinner){thread, 0});
    return &VECTOR_LAST(steering->spinners);
}

bool steering_after_run(Steering *steering, Thread *thread, const Stop *stop)
{
    if (wiring_after_run(steering->wiring, thread))
        return true;
    Trial *trial = steering->trial;
    if (!trial || steering->has_ended)
        return false;
    if (stop->at_site)
        cast_refresh(&steering->cast, thread);
    const uint64_t *visits = wiring_visits(steering->wiring, thread->id);
    for (size_t i = 0; i < trial->count; i++)
        if (trial->outcomes[i].state == STEP_UNMATCHED &&
            cast_matches(&steering->cast, thread->id, &trial->steps[i].at.actor)) {
            trial->outcomes[i].has_thread = true;
            trial->outcomes[i].visits =
                larger(trial->outcomes[i].visits, visits[trial->steps[i].at.spot]);
        }
    if (thread->role == ROLE_NONE) {
        steering->last_waiter = 0;
        steering->waiting_until = 0;
        VECTOR_EACH (hold, steering->holds)
            note_runner(hold, thread->id);
    }
    if (steering->holds.count)
        spinner(steering, thread->id)->work += stop->event.event.ticks + SPIN_TURN_WORK;
    else
        steering->spinners.count = 0;
    if (stop->at_site)
        match_junctures(steering, thread, false);
    return stop->at_site;
}

bool steering_ends_turn(Steering *steering)
{
    bool ends = steering->ends_turn;
    steering->ends_turn = false;
    return ends;
}

static bool others_wait(Steering *steering)
{
    bool all_wait = true;
    VECTOR_EACH (ready, steering->scheduler->ready) {
        Spinner *known = spinner(steering, ready->thread);
        known->work = ready->readiness == READY_SPINNING ? known->work : 0;
        all_wait &=
            ready->is_compiler || known->work >= SPIN_WORK || hold_of(steering, ready->thread);
    }
    return all_wait;
}

static bool is_over(const Steering *steering, const ActiveHold *hold, bool is_idle)
{
    const ScheduleStep *step = &steering->trial->steps[hold->step];
    uint64_t now = engine_now(steering->engine);
    if (step->until == UNTIL_IDLE)
        return is_idle && hold->waits + 1 >= step->times;
    if (step->until == UNTIL_BLOCKS)
        return hold->waits +
                   (hold->blocked && (is_idle || now - hold->blocked_since >= SHORTEST_BLOCK)) >=
               step->times;
    return step->until == UNTIL_TIME ? now >= hold->deadline : steering->is_met[hold->step];
}

/* When the others wait and no hold is over: lets the next timeout come, or gives one up. */
static void break_standstill(Steering *steering, uint64_t now)
{
    uint64_t delay = kernel_next_timeout(steering->kernel, false);
    const ActiveHold *timed = NULL, *hopeless = NULL;
    VECTOR_EACH (hold, steering->holds) {
        if (steering->trial->steps[hold->step].until == UNTIL_TIME)
            timed = hold;
        else if (!hopeless)
            hopeless = hold;
    }
    if (timed)
        delay = smaller(delay, timed->deadline - now);
    if (hopeless && (delay > steering->patience || delay > hopeless->deadline - now)) {
        release(steering, hopeless, delay == NEVER ? STEP_STUCK : STEP_EXPIRED);
        return;
    }
    steering->waiting_until = now + larger(delay, 1);
    VECTOR_EACH (hold, steering->holds)
        hold->waits += steering->trial->steps[hold->step].until == UNTIL_IDLE;
}

uint64_t steering_review(Steering *steering)
{
    if (!steering->holds.count)
        return NEVER;
    uint64_t now = engine_now(steering->engine);
    steering->patience -= smaller(steering->patience, now - steering->reviewed_at);
    steering->reviewed_at = now;
    bool is_idle = others_wait(steering) && now >= steering->waiting_until;
    bool is_next = true; /* of the holds that last until the others wait, one ends at a time */
    for (size_t i = 0; i < steering->holds.count;) {
        const ActiveHold *hold = &steering->holds.items[i];
        bool awaits_others = steering->trial->steps[hold->step].until == UNTIL_IDLE;
        bool is_done = is_over(steering, hold, is_idle && (is_next || !awaits_others));
        is_next &= !awaits_others;
        if (is_done || now >= hold->deadline || !steering->patience) {
            release(steering, hold, is_done ? STEP_DONE : STEP_EXPIRED);
            is_idle = false;
        } else {
            i++;
        }
    }
    if (is_idle)
        break_standstill(steering, now);
    uint64_t wait = now < steering->waiting_until ? steering->waiting_until - now : 0;
    VECTOR_EACH (hold, steering->holds)
        wait = smaller(wait, hold->deadline - now);
    return wait;
}

bool steering_withholds(Steering *steering, int32_t thread)
{
    ActiveHold *hold = hold_of(steering, thread);
    if (hold)
        hold->is_taken = true;
    return hold != NULL;
}

bool steering_has_holds(const Steering *steering)
{
    return steering->holds.count > 0;
}
