/* A lab is a hunt with one job, which is told what each run is to do. */
#include "search/lab.h"

#define DEFAULT_TIME (60 * SECOND)
/* As in a hunt, so that no timeout of a second or more goes off in a correct program. */
#define PATIENCE (500 * MILLISECOND)

enum {
    DEFAULT_RUNS_OF_TIME = 150,
    NANOSECONDS_PER_TICK = 5,
    SPARE_VISITS = 1 << 20,
    UNMEASURED_VISITS = 64 << 20
};

Budget budget_begin(const Incident *incident, uint64_t limit)
{
    return (Budget){wall_now(), limit, incident->work * NANOSECONDS_PER_TICK};
}

uint64_t budget_mark(const Budget *budget, uint64_t percent)
{
    uint64_t length = budget->limit ? budget->limit
                                    : larger(DEFAULT_TIME, budget->run_time * DEFAULT_RUNS_OF_TIME);
    return budget->started_at + length / 100 * percent;
}

uint64_t budget_used(const Budget *budget)
{
    uint64_t percent = larger(budget_mark(budget, 1) - budget->started_at, 1);
    return smaller((wall_now() - budget->started_at) / percent, 100);
}

bool budget_allows(const Budget *budget, uint64_t percent)
{
    return wall_now() < budget_mark(budget, percent) && !hunt_is_interrupted();
}

Lab *lab_open(Setup *setup, Budget *budget, const Spots *spots)
{
    Lab *lab = allocate_zeroed(sizeof *lab);
    *lab = (Lab){.setup = setup,
                 .budget = budget,
                 .options = setup_hunt_options(setup),
                 .trial = allocate_shared(sizeof(Trial)),
                 .rates = allocate_shared(STAGES * sizeof(Rate)),
                 .random = setup->incident->header.seed};
    VECTOR_APPEND(lab->spots, spots->items, spots->count);
    lab->options.spots = &lab->spots;
    lab->options.trial = lab->trial;
    lab->options.rates = lab->rates;
    lab->hunt = hunt_open(&lab->options);
    return lab;
}

RunEnding lab_run(Lab *lab, const ScheduleSteps *steps, bool is_from_start)
{
    Trial *trial = lab->trial;
    if (lab->has_broken_down || !budget_allows(lab->budget, 100))
        return RUN_CUT;
    trial->seed = random_next(&lab->random) >> 32;
    trial->patience = PATIENCE;
    trial->is_from_start = is_from_start;
    trial->most_visits = lab->most_visits ? 2 * lab->most_visits + SPARE_VISITS : UNMEASURED_VISITS;
    trial->count = 0;
    VECTOR_EACH (step, *steps) {
        trial->patience = saturating_add(trial->patience, step->duration);
        trial->outcomes[trial->count] = (StepOutcome){0};
        trial->steps[trial->count++] = *step;
    }
    uint64_t started_at = wall_now();
    if (!hunt_try(lab->hunt, budget_mark(lab->budget, 100), &lab->verdict)) {
        lab->has_broken_down = budget_allows(lab->budget, 100);
        return RUN_CUT;
    }
    uint64_t time = wall_now() - started_at;
    lab->budget->run_time = lab->runs++ ? smaller(lab->budget->run_time, time) : time;
    if (lab->verdict.kind == FAILURE_NONE)
        return RUN_CLEAN;
    return setup_is_same_failure(lab->setup, &lab->verdict) ? RUN_FAILED : RUN_DIFFERENT;
}

size_t lab_matches(const Lab *lab)
{
    size_t count = 0;
    for (size_t i = 0; i < lab->trial->count; i++)
        count += lab->trial->outcomes[i].state != STEP_UNMATCHED;
    return count;
}

void lab_close(Lab *lab)
{
    hunt_close(lab->hunt);
    VECTOR_FREE(lab->spots);
    free(lab);
}
