/* A sweep's spot counts every bytecode or instruction of a range, so one visit stands for one
 * place. The visits are taken in turn, which misses no place by chance. */
#include "search/nearby.h"

enum {
    BYTECODE_REACH = 16,
    BYTE_REACH = 48,
    MOST_SWEPT = 128,
    AROUND_SHARE = 3,
    LONGEST_SWEPT = 4096 /* function: a longer one may be an interpreter, and far too hot */
};

NearStep nearby_add_spots(Spots *spots, Spot around)
{
    Spot whole = {.kind = SPOT_WITHIN};
    if (around.kind != SPOT_OFFSET || around.number < LONGEST_SWEPT)
        memcpy(whole.name, around.name, sizeof whole.name);
    around.reach = around.kind == SPOT_BYTECODE ? BYTECODE_REACH
                   : around.kind == SPOT_OFFSET ? BYTE_REACH
                                                : 0;
    NearStep step = {0};
    step.sweeps[AROUND] = (Sweep){spots_add(spots, &around), around.reach ? NEVER : 0, 0};
    step.sweeps[THROUGHOUT] = (Sweep){spots_add(spots, &whole), *whole.name ? NEVER : 0, 0};
    return step;
}

Nearby nearby_create(const Schedule *saved)
{
    Nearby nearby = {.saved = saved};
    VECTOR_APPEND(nearby.spots, saved->spots.items, saved->spots.count);
    VECTOR_EACH (step, saved->steps)
        VECTOR_PUSH(nearby.steps,
                    nearby_add_spots(&nearby.spots, saved->spots.items[step->at.spot]));
    return nearby;
}

void nearby_free(Nearby *nearby)
{
    VECTOR_FREE(nearby->spots);
    VECTOR_FREE(nearby->steps);
}

void nearby_note_saved(Nearby *nearby, const Lab *lab)
{
    for (size_t i = 0; i < nearby->steps.count; i++) {
        nearby->steps.items[i].is_lost = lab->trial->outcomes[i].state == STEP_UNMATCHED;
        nearby->steps.items[i].is_orphan =
            nearby->steps.items[i].is_lost && !lab->trial->outcomes[i].has_thread;
    }
}

static void move_step(const Nearby *nearby, ScheduleSteps *steps, size_t index, const Sweep *sweep,
                      uint64_t visit)
{
    const Juncture *saved = &nearby->saved->steps.items[index].at;
    Juncture moved = {nearby->steps.items[index].is_orphan ? (Actor){"*", 0} : saved->actor,
                      sweep->spot, visit, true};
    steps_move(steps, index, moved);
}

/* A hot place has too many visits to sweep, so each order of magnitude gets its share. */
static uint64_t next_visit(Sweep *sweep, uint64_t *random)
{
    enum { STRIDE = 131 }; /* a prime above MOST_SWEPT: every visit once, in a scattered order */
    if (sweep->visits <= MOST_SWEPT)
        return 1 + sweep->next++ * STRIDE % sweep->visits;
    uint64_t bits = 64 - (uint64_t)__builtin_clzl(sweep->visits);
    uint64_t distance = (random_magnitude(random, smaller(bits, 62)) - 1) % sweep->visits;
    return random_below(random, 4) ? 1 + distance : sweep->visits - distance;
}

static Sweep *choose_sweep(NearStep *step, uint64_t *random)
{
    bool is_around = step->sweeps[AROUND].visits &&
                     (random_below(random, AROUND_SHARE + 1) || !step->sweeps[THROUGHOUT].visits);
    Sweep *sweep = &step->sweeps[is_around ? AROUND : THROUGHOUT];
    return sweep->visits ? sweep : NULL;
}

bool nearby_run(Nearby *nearby, Lab *lab, bool is_from_start, RunEnding *ending, bool *has_matched)
{
    size_t count = nearby->steps.count, moved = 0;
    Sweep **sweeps = allocate_zeroed((count + 1) * sizeof(Sweep *));
    ScheduleSteps steps = steps_copy(&nearby->saved->steps);
    /* One step in turn. A lost one may only be the result of that one's being misplaced. */
    nearby->turn++;
    for (size_t offset = 0; offset < count; offset++) {
        size_t i = (nearby->turn + offset) % count;
        NearStep *step = &nearby->steps.items[i];
        if (moved && !(step->is_lost && random_below(&lab->random, 4)))
            continue;
        Sweep *sweep = sweeps[i] = choose_sweep(step, &lab->random);
        if (sweep)
            move_step(nearby, &steps, i, sweep,
                      sweep->visits == NEVER ? INT64_MAX : next_visit(sweep, &lab->random));
        moved += sweep != NULL;
    }
    *ending = moved ? lab_run(lab, &steps, is_from_start) : RUN_CUT;
    *has_matched = false;
    for (size_t i = 0; *ending != RUN_CUT && i < count; i++) {
        const StepOutcome *outcome = &lab->trial->outcomes[i];
        if (sweeps[i] && sweeps[i]->visits == NEVER)
            sweeps[i]->visits = outcome->visits;
        *has_matched |= sweeps[i] && outcome->state != STEP_UNMATCHED;
    }
    free(sweeps);
    VECTOR_FREE(steps);
    return moved;
}
