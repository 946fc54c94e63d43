/* The saved schedule, then those near it, then a hunt. One failure is a yes.
 *
 * A clean run is evidence only against the rate of its own stage, and only if its steps matched: a
 * schedule that names a method which this build lacks proves nothing. Once a stage has made a no
 * likely enough, the later ones still get a share of the time to overturn it. */
#include "search/rerun.h"

#include "search/nearby.h"

/* Percentages of the time. */
enum { SAVED_BY = 40, NEAR_BY = 60, SECOND_OPINION = 10, OPINION_ON_MOVED_CODE = 25 };

enum { FUTILE_RUNS = 4, FEWEST_WIDE_RUNS = 20, FEWEST_LATER_RUNS = 100 };

const char *const answer_names[ANSWERS] = {"no", "yes", "cannot tell"};
const char *const stage_names[STAGES] = {"saved", "near", "wide"};

typedef struct {
    Setup *setup;
    const Baseline *baseline;
    Budget *budget;
    Finding finding;
    bool has_broken_down;
    uint64_t wide_wanted;
    uint64_t wide_ends;    /* once it has made its fewest runs */
    uint64_t saved_others; /* runs of the saved schedule that failed in another way */
} Rerun;

Rate finding_total(const Finding *finding)
{
    Rate total = {0};
    for (const StageResult *stage = finding->stages; stage < finding->stages + STAGES; stage++)
        total = (Rate){total.failures + stage->failures, total.runs + stage->runs};
    return total;
}

static void note_other(Finding *finding, const Verdict *verdict)
{
    VECTOR_EACH (other, finding->others)
        if (verdicts_equal(&other->verdict, verdict)) {
            other->count++;
            return;
        }
    VECTOR_PUSH(finding->others, (OtherFailure){*verdict, 1});
}

static void note_run(Rerun *rerun, Stage stage, const Verdict *verdict, bool has_matched)
{
    StageResult *result = &rerun->finding.stages[stage];
    result->runs++;
    if (verdict->kind == FAILURE_NONE)
        result->evidence += has_matched;
    else if (setup_is_same_failure(rerun->setup, verdict))
        result->failures++;
    else
        note_other(&rerun->finding, verdict);
}

static bool is_conclusive(const StageResult *stage)
{
    return stage->evidence >= evidence_runs_needed(stage->measured, ENOUGH_CONFIDENCE);
}

static bool has_conclusive_stage(const Finding *finding)
{
    bool has_one = false;
    for (const StageResult *stage = finding->stages; stage < finding->stages + STAGES; stage++)
        has_one |= is_conclusive(stage);
    return has_one;
}

static bool always_fails_otherwise(const Finding *finding, uint64_t runs)
{
    uint64_t others = 0;
    VECTOR_EACH (other, finding->others)
        others += other->count;
    return others >= runs && others == finding_total(finding).runs;
}

static bool is_open(const Rerun *rerun)
{
    return !finding_total(&rerun->finding).failures && !rerun->has_broken_down &&
           !always_fails_otherwise(&rerun->finding, FEWEST_LATER_RUNS / 4);
}

static uint64_t runs_wanted(const StageResult *stage, uint64_t fewest)
{
    uint64_t needed = evidence_runs_needed(stage->measured, WANTED_CONFIDENCE);
    return needed == NEVER ? fewest : larger(needed, fewest);
}

/* When a later stage stops, if an earlier one has been conclusive. */
static uint64_t end_of_opinion(const Rerun *rerun)
{
    bool has_moved = rerun->finding.matched_steps < rerun->baseline->schedule.steps.count;
    return wall_now() +
           budget_mark(rerun->budget, has_moved ? OPINION_ON_MOVED_CODE : SECOND_OPINION) -
           rerun->budget->started_at;
}

static void try_saved(Rerun *rerun, Lab *lab, Nearby *nearby)
{
    const ScheduleSteps *steps = &rerun->baseline->schedule.steps;
    StageResult *stage = &rerun->finding.stages[STAGE_SAVED];
    uint64_t wanted = runs_wanted(stage, FUTILE_RUNS);
    while (is_open(rerun) && stage->evidence < wanted &&
           (stage->evidence || stage->runs < wanted) &&
           (!stage->runs || budget_allows(rerun->budget, SAVED_BY)) &&
           lab_run(lab, steps, rerun->baseline->is_from_start) != RUN_CUT) {
        note_run(rerun, STAGE_SAVED, &lab->verdict, lab_matches(lab) == steps->count);
        rerun->finding.matched_steps = larger(rerun->finding.matched_steps, lab_matches(lab));
        nearby_note_saved(nearby, lab);
        if (stage->runs == 1)
            rerun->finding.inputs = inputs_of_trace(hunt_trace_path(lab->hunt));
    }
}

static void try_nearby(Rerun *rerun, Lab *lab, Nearby *nearby)
{
    StageResult *stage = &rerun->finding.stages[STAGE_NEAR];
    uint64_t wanted = runs_wanted(stage, FEWEST_LATER_RUNS);
    uint64_t end = has_conclusive_stage(&rerun->finding) ? end_of_opinion(rerun) : NEVER;
    RunEnding ending;
    bool has_matched;
    while (is_open(rerun) && stage->evidence < wanted && stage->runs < 4 * wanted &&
           wall_now() < end && budget_allows(rerun->budget, NEAR_BY) &&
           nearby_run(nearby, lab, rerun->baseline->is_from_start, &ending, &has_matched) &&
           ending != RUN_CUT)
        note_run(rerun, STAGE_NEAR, &lab->verdict, has_matched);
}

static bool note_hunted(void *context, const Hunt *hunt, const Verdict *verdict)
{
    Rerun *rerun = context;
    note_run(rerun, STAGE_WIDE, verdict, true);
    if (finding_total(&rerun->finding).runs == 1)
        rerun->finding.inputs = inputs_of_trace(hunt_trace_path(hunt));
    const StageResult *stage = &rerun->finding.stages[STAGE_WIDE];
    return is_open(rerun) && stage->evidence < rerun->wide_wanted &&
           (stage->runs < FEWEST_WIDE_RUNS || wall_now() < rerun->wide_ends);
}

static void try_widely(Rerun *rerun)
{
    const StageResult *stage = &rerun->finding.stages[STAGE_WIDE];
    bool is_opinion = has_conclusive_stage(&rerun->finding);
    uint64_t end = budget_mark(rerun->budget, 100);
    rerun->wide_ends = is_opinion ? end_of_opinion(rerun) : NEVER;
    uint64_t now = wall_now();
    if (!is_open(rerun) || now >= end)
        return;
    rerun->wide_wanted =
        is_opinion || stage->measured.failures ? runs_wanted(stage, FEWEST_LATER_RUNS) : NEVER;
    HuntOptions options = setup_hunt_options(rerun->setup);
    options.seed = random_mix(options.seed, now) >> 32; /* not the runs that gave the rate */
    options.jobs = hunt_usable_cores();
    options.time = end - now;
    options.on_run = note_hunted;
    options.context = rerun;
    HuntResult result = hunt(&options);
    rerun->has_broken_down |= result.broke_down || result.start_error;
}

static const char *obstacle(const Rerun *rerun)
{
    const Finding *finding = &rerun->finding;
    const StageResult *saved = &finding->stages[STAGE_SAVED];
    if (rerun->has_broken_down)
        return "its runs could not be made";
    if (hunt_is_interrupted())
        return "the search was interrupted";
    if (always_fails_otherwise(finding, 1))
        return "every run fails in another way";
    if (saved->runs && saved->runs == rerun->saved_others)
        return "the saved schedule always ends in another failure";
    if (has_conclusive_stage(finding))
        return NULL;
    bool has_rate =
        finding->stages[STAGE_WIDE].measured.failures || saved->evidence ||
        (finding->stages[STAGE_NEAR].measured.failures && finding->stages[STAGE_NEAR].evidence);
    return has_rate || !finding_total(finding).runs
               ? "the time ran out before there were enough clean runs"
               : "no rate is known for runs like these on a build that fails";
}

static void decide(Rerun *rerun)
{
    Finding *finding = &rerun->finding;
    const char *reason = finding_total(finding).failures ? NULL : obstacle(rerun);
    finding->answer = finding_total(finding).failures ? ANSWER_YES
                      : reason                        ? ANSWER_UNKNOWN
                                                      : ANSWER_NO;
    snprintf(finding->reason, sizeof finding->reason, "%s", reason ? reason : "");
    for (Stage stage = STAGE_SAVED; stage < STAGES; stage++) {
        const StageResult *result = &finding->stages[stage];
        double confidence =
            result->failures ? 1 : evidence_confidence(result->measured, result->evidence);
        if (finding->answer == ANSWER_NO ? is_conclusive(result)
                                         : confidence > finding->confidence) {
            finding->deciding = stage;
            finding->confidence = confidence;
        }
    }
}

Finding rerun(Setup *setup, const Baseline *baseline, Budget *budget)
{
    Rerun rerun = {.setup = setup, .baseline = baseline, .budget = budget};
    for (size_t stage = 0; stage < STAGES; stage++)
        rerun.finding.stages[stage].measured = baseline->rates[stage];
    if (baseline->has_schedule) {
        Nearby nearby = nearby_create(&baseline->schedule);
        Lab *lab = lab_open(setup, budget, &nearby.spots);
        lab->trial->care = CARE_SURE;
        try_saved(&rerun, lab, &nearby);
        VECTOR_EACH (other, rerun.finding.others)
            rerun.saved_others += other->count;
        try_nearby(&rerun, lab, &nearby);
        rerun.has_broken_down = lab->has_broken_down;
        lab_close(lab);
        nearby_free(&nearby);
    }
    try_widely(&rerun);
    decide(&rerun);
    rerun.finding.seconds = (double)(wall_now() - budget->started_at) / SECOND;
    return rerun.finding;
}

void finding_free(Finding *finding)
{
    VECTOR_FREE(finding->others);
    inputs_free(&finding->inputs);
}
