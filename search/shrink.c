/* First any schedule that fails in the recorded way; then fewer and fewer steps; then plainer words
 * for them; and last how often it fails, as it is and with its steps moved.
 *
 * The policy under a schedule makes switches of its own, which can stand in for a step by luck. So
 * a schedule replaces another only if it fails under several seeds. */
#include "search/shrink.h"

#include "search/nearby.h"
#include "search/wording.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Percentages of the time that is left when each begins. */
enum {
    FIND_SHARE = 30,
    HUNT_SHARE = 40,
    CUT_SHARE = 55,
    WORDING_SHARE = 40,
    SAVED_SHARE = 25,
    NEAR_SHARE = 60
};

/* By then it must have found some schedule. */
enum { FIND_BY = 80 };

enum {
    RUNS_TO_FIND = 1500,
    RUNS_FROM_START = 12,
    RUNS_TO_CONFIRM = 3,
    SAVED_RUNS = 10,
    FEWEST_SAVED_RUNS = 3,
    NEAR_FAILURES = 4,
    MOST_NEAR_RUNS = 500
};

typedef struct {
    Setup *setup;
    Budget *budget;
    Lab *lab;
    Proposer *proposer;
    Shrinking result;
    ScheduleSteps best; /* with the lab's spots */
    bool is_confirmed;
    bool is_cut;
    int trace_fd;
} Shrinker;

/* The percentage of the whole time at which a share of the rest ends. */
static uint64_t share_ends(const Shrinker *shrinker, uint64_t share)
{
    uint64_t used = budget_used(shrinker->budget);
    return used + 1 + (100 - used) * share / 100;
}

static RunEnding run(Shrinker *shrinker, const ScheduleSteps *steps)
{
    RunEnding ending = lab_run(shrinker->lab, steps, shrinker->result.baseline.is_from_start);
    shrinker->is_cut |= ending == RUN_CUT;
    return ending;
}

static bool goes_on(const Shrinker *shrinker, uint64_t percent)
{
    return !shrinker->is_cut && budget_allows(shrinker->budget, percent);
}

static void keep_run(Shrinker *shrinker)
{
    *shrinker->result.story = *shrinker->lab->trial;
    if (shrinker->trace_fd >= 0 && !hunt_copy_trace(shrinker->lab->hunt, shrinker->trace_fd))
        fail("cannot write the shrunk trace: %s", strerror(errno));
}

static ScheduleSteps matched_steps(const Trial *trial)
{
    ScheduleSteps steps = {0};
    for (size_t i = 0; i < trial->count; i++)
        if (trial->outcomes[i].state != STEP_UNMATCHED)
            VECTOR_PUSH(steps, trial->steps[i]);
    return steps;
}

static void adopt(Shrinker *shrinker, const ScheduleSteps *steps)
{
    VECTOR_FREE(shrinker->best);
    shrinker->best = steps_copy(steps);
    shrinker->result.baseline.has_schedule = true;
}

/* Frees the steps. Returns whether they are now the best. Of long schedules, which only lead to
 * shorter ones, less is asked. */
static bool consider(Shrinker *shrinker, ScheduleSteps steps)
{
    enum { LONG_SCHEDULE = 6 };
    bool has_failed = run(shrinker, &steps) == RUN_FAILED;
    VECTOR_FREE(steps);
    if (!has_failed)
        return false;
    steps = matched_steps(shrinker->lab->trial);
    size_t failures = 1,
           wanted = steps.count > LONG_SCHEDULE ? RUNS_TO_CONFIRM - 1 : RUNS_TO_CONFIRM;
    bool is_first = !shrinker->result.baseline.has_schedule;
    bool is_shorter = is_first || steps.count < shrinker->best.count;
    while ((is_shorter || !shrinker->is_confirmed) && failures < wanted &&
           run(shrinker, &steps) == RUN_FAILED)
        failures++;
    bool is_better = failures == wanted || (is_shorter && !shrinker->is_confirmed);
    if (is_better) {
        adopt(shrinker, &steps);
        shrinker->is_confirmed = failures == wanted;
    }
    VECTOR_FREE(steps);
    return is_better;
}

static void find(Shrinker *shrinker)
{
    uint64_t percent = share_ends(shrinker, FIND_SHARE);
    Baseline *baseline = &shrinker->result.baseline;
    for (uint64_t i = 0; i < RUNS_TO_FIND && !shrinker->is_confirmed && goes_on(shrinker, percent);
         i++) {
        ScheduleSteps steps = i % 2 ? propose_single(shrinker->proposer) : (ScheduleSteps){0};
        consider(shrinker, steps.count ? steps : propose_from_trace(shrinker->proposer, false));
    }
    for (uint64_t i = 0;
         i < RUNS_FROM_START && !baseline->has_schedule && goes_on(shrinker, percent); i++) {
        baseline->is_from_start = true;
        baseline->is_from_start = consider(shrinker, propose_from_trace(shrinker->proposer, true));
    }
}

static void cut(Shrinker *shrinker)
{
    enum { PATIENCE = 60, MOST_PATIENCE = 600 };
    uint64_t percent = share_ends(shrinker, CUT_SHARE);
    for (uint64_t stale = 0; shrinker->best.count && goes_on(shrinker, percent); stale++) {
        size_t count = shrinker->best.count;
        if (stale >= (count == 1 ? 1 : smaller(PATIENCE * count, MOST_PATIENCE)))
            return;
        ScheduleSteps steps =
            count > 1 && stale % 4 == 3 ? propose_single(shrinker->proposer) : (ScheduleSteps){0};
        if (consider(shrinker,
                     steps.count ? steps : propose_fewer(shrinker->proposer, &shrinker->best)))
            stale = NEVER;
    }
}

static void close_lab(Shrinker *shrinker)
{
    shrinker->result.runs += shrinker->lab->runs;
    shrinker->result.has_broken_down |= shrinker->lab->has_broken_down;
    lab_close(shrinker->lab);
    proposer_destroy(shrinker->proposer);
    shrinker->proposer = NULL;
}

static void open_on_trace(Shrinker *shrinker, const Incident *incident)
{
    Spots spots = {0};
    shrinker->proposer = proposer_create(incident, &spots);
    Schedule followed =
        schedule_from_text(incident->schedule ? incident->schedule : "", incident->path);
    VECTOR_EACH (step, followed.steps) {
        step->at.spot = spots_add(&spots, &followed.spots.items[step->at.spot]);
        step->other.spot = spots_add(&spots, &followed.spots.items[step->other.spot]);
    }
    shrinker->lab = lab_open(shrinker->setup, shrinker->budget, &spots);
    shrinker->lab->most_visits = proposer_visits(shrinker->proposer);
    consider(shrinker, followed.steps);
    VECTOR_FREE(followed.spots);
    VECTOR_FREE(spots);
}

typedef struct {
    const Setup *setup;
    int fd;
    bool has_trace;
} Catch;

static bool catch_failure(void *context, const Hunt *hunt, const Verdict *verdict)
{
    Catch *catch = context;
    catch->has_trace =
        setup_is_same_failure(catch->setup, verdict) && hunt_copy_trace(hunt, catch->fd);
    return !catch->has_trace;
}

/* Another trace of the failure may have switches that are easier to name. */
static void start_from_another_trace(Shrinker *shrinker)
{
    close_lab(shrinker);
    Catch catch = {shrinker->setup, (int)must(memfd_create("trace", MFD_CLOEXEC), "hold a trace"),
                   false};
    HuntOptions options = setup_hunt_options(shrinker->setup);
    options.seed = random_mix(options.seed, shrinker->result.runs) >> 32;
    options.jobs = hunt_usable_cores();
    options.time =
        larger(budget_mark(shrinker->budget, share_ends(shrinker, HUNT_SHARE)), wall_now() + 1) -
        wall_now();
    options.on_run = catch_failure;
    options.context = &catch;
    HuntResult hunted = hunt(&options);
    shrinker->is_cut |= hunted.broke_down || hunted.start_error;
    Rate *wide = &shrinker->result.baseline.rates[STAGE_WIDE];
    *wide = (Rate){wide->failures + catch.has_trace, wide->runs + hunted.runs};
    shrinker->result.runs += hunted.runs;
    char *path = format_text("/proc/%d/fd/%d", getpid(), catch.fd);
    Incident *other = catch.has_trace ? incident_load(path, NULL) : NULL;
    if (other) {
        open_on_trace(shrinker, other);
        find(shrinker);
        incident_free(other);
    } else {
        shrinker->lab = lab_open(shrinker->setup, shrinker->budget, &(Spots){0});
    }
    free(path);
    close(catch.fd);
}

static void measure(Shrinker *shrinker, Nearby *nearby)
{
    Baseline *baseline = &shrinker->result.baseline;
    Rate *saved = &baseline->rates[STAGE_SAVED], *near = &baseline->rates[STAGE_NEAR];
    uint64_t percent = share_ends(shrinker, SAVED_SHARE);
    while (saved->runs < FEWEST_SAVED_RUNS ||
           (goes_on(shrinker, percent) &&
            (saved->failures < FEWEST_SAVED_RUNS || saved->runs < SAVED_RUNS))) {
        memcpy(shrinker->lab->rates, baseline->rates, sizeof baseline->rates);
        shrinker->lab->trial->care = saved->failures ? CARE_HASTY : CARE_SURE;
        RunEnding ending = run(shrinker, &shrinker->best);
        if (ending == RUN_CUT)
            return;
        saved->runs++;
        if (ending == RUN_FAILED && !saved->failures++)
            keep_run(shrinker);
    }
    RunEnding ending;
    bool has_matched;
    percent = share_ends(shrinker, NEAR_SHARE);
    for (uint64_t i = 0;
         i < MOST_NEAR_RUNS && near->failures < NEAR_FAILURES && goes_on(shrinker, percent) &&
         nearby_run(nearby, shrinker->lab, baseline->is_from_start, &ending, &has_matched);
         i++) {
        near->runs += has_matched;
        near->failures += has_matched && ending == RUN_FAILED;
    }
    /* The trace is to hold the rates, which takes one more. */
    shrinker->lab->trial->care = CARE_KEPT;
    memcpy(shrinker->lab->rates, baseline->rates, sizeof baseline->rates);
    for (ending = RUN_CLEAN; shrinker->trace_fd >= 0 && saved->failures && ending != RUN_CUT &&
                             (ending = run(shrinker, &shrinker->best)) != RUN_FAILED;)
        continue;
    if (shrinker->trace_fd >= 0 && ending == RUN_FAILED)
        keep_run(shrinker);
}

Shrinking shrink(Setup *setup, Budget *budget, int trace_fd)
{
    Shrinker shrinker = {.setup = setup, .budget = budget, .trace_fd = trace_fd};
    Baseline *baseline = &shrinker.result.baseline;
    shrinker.result.story = allocate_zeroed(sizeof(Trial));
    baseline->rates[STAGE_WIDE] = setup->incident->rates[STAGE_WIDE];
    open_on_trace(&shrinker, setup->incident);
    find(&shrinker);
    while (!baseline->has_schedule && !setup->has_changed_inputs && goes_on(&shrinker, FIND_BY))
        start_from_another_trace(&shrinker);
    if (baseline->has_schedule) {
        cut(&shrinker);
        Wording wording = {shrinker.lab, shrinker.best, baseline->is_from_start,
                           shrinker.result.story, share_ends(&shrinker, WORDING_SHARE)};
        reword_conditions(&wording);
        Spots spots = wording_spots(&wording);
        close_lab(&shrinker);
        wording.lab = shrinker.lab = lab_open(setup, budget, &spots);
        if (setup->incident->limits.work != NEVER) /* a run that passes makes livelocks cheap */
            run(&shrinker, &(ScheduleSteps){0});
        reword_places(&wording);
        shrinker.best = wording.steps;
        baseline->schedule = (Schedule){spots, steps_copy(&wording.steps)};
        Nearby nearby = nearby_create(&baseline->schedule);
        measure(&shrinker, &nearby);
        nearby_free(&nearby);
    }
    baseline->has_schedule = baseline->rates[STAGE_SAVED].failures > 0;
    close_lab(&shrinker);
    VECTOR_FREE(shrinker.best);
    return shrinker.result;
}

void shrinking_free(Shrinking *shrinking)
{
    schedule_free(&shrinking->baseline.schedule);
    free(shrinking->story);
}
