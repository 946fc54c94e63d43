/* The portfolio of policies, when to survey, when to move on, and the limits for hangs. */
#include "search/plan.h"

/* All work is in ticks, of which a core does about 200 million a second. */
enum {
    PASSING_MARGIN = 10,
    LEAST_LIVELOCK_WORK = 400000000,
    LEAST_HASTY_WORK = 30000000,
    FORK_WORK = 2000000,
    START_WORK = 200000000,
    FIRST_STAGE_WORK = 600000000,
    LONE_POINT_FACTOR = 8, /* leaving a snapshot costs two starts, and has less to gain */
    SHORTEST_SURVEY_GAP = 8,
    LONGEST_SURVEY_GAP = 512,
    RUNS_PER_START = 4 /* for surveys, a run from scratch counts as this many */
};

/* docs/performance.md has the measurements behind these shares. */
static const Policy *const portfolio[] = {
    &policy_hold, &policy_hold, &policy_hold, &policy_hold, &policy_hold,  &policy_hold,
    &policy_pos,  &policy_pos,  &policy_pos,  &policy_pct,  &policy_chaos, &policy_random};

Plan plan_create(void)
{
    /* Until a run has passed, we know little of what is normal. */
    return (Plan){.opening_seed = NEVER,
                  .limits = {.time = 3600 * SECOND,
                             .wakeups = 200000,
                             .repeats = 32,
                             .work = NEVER,
                             .spinning = 2000000000}};
}

uint64_t plan_branch_point(const Plan *plan)
{
    uint64_t index = plan->stage % (plan->point_count + 1);
    return index < plan->point_count ? plan->points[index] : 0;
}

static uint64_t own_site_count(const SiteBook *book)
{
    uint64_t count = 0;
    for (const KnownSite *site = book->sites; site < book->sites + book->count; site++)
        count += site->tier == TIER_OWN;
    return count;
}

/* Each schedule takes other paths, so surveys go on for as long as they find new sites. Every third
 * one watches the JVM's own threads too. */
static Survey plan_survey(Plan *plan, const SiteBook *book, uint64_t *random)
{
    uint64_t sites = own_site_count(book);
    bool has_paid = sites > plan->sites_at_survey + plan->sites_at_survey / 8;
    plan->survey_gap = has_paid || !plan->surveys
                           ? SHORTEST_SURVEY_GAP
                           : smaller(plan->survey_gap * 2, LONGEST_SURVEY_GAP);
    plan->runs_until_survey = plan->survey_gap;
    plan->sites_at_survey = sites;
    Survey survey = {0, 1 << ROLE_NONE};
    if (plan->surveys > 1 && random_below(random, 2))
        survey.after_ticks = random_below(random, plan->run_work / 2 + 1);
    if (plan->surveys++ % 3 == 1)
        survey.roles = plan->surveys % 4 ? ~(1U << ROLE_COMPILER) : ~0U;
    return survey;
}

Course plan_course(Plan *plan, const SiteBook *book, uint64_t seed, const Policy *only)
{
    uint64_t random = ~seed;
    Course course = {only, seed, {NEVER, 1 << ROLE_NONE}};
    if (!only)
        course.policy = portfolio[random_below(&random, COUNT_OF(portfolio))];
    if (!plan->runs_until_survey && course.policy->site_bits)
        course.survey = plan_survey(plan, book, &random);
    return course;
}

void plan_note_pass(Plan *plan, const RecordResult *result)
{
    const HangLimits *used = &result->needed;
    HangLimits *needed = &plan->needed;
    *needed = (HangLimits){.time = larger(needed->time, used->time),
                           .wakeups = larger(needed->wakeups, used->wakeups),
                           .repeats = larger(needed->repeats, used->repeats),
                           .work = larger(needed->work, used->work)};
    plan->limits = (HangLimits){
        .time = larger(60 * SECOND, needed->time * PASSING_MARGIN),
        .wakeups = larger(10000, needed->wakeups * PASSING_MARGIN),
        .repeats = larger(4, smaller(needed->repeats * 2, plan_create().limits.repeats)),
        .work = larger(LEAST_LIVELOCK_WORK, needed->work * PASSING_MARGIN),
        .spinning = NEVER};
}

HangLimits plan_limits(const Plan *plan, const Trial *trial)
{
    HangLimits limits = plan->limits;
    limits.skips_dump = trial->care != CARE_KEPT;
    if (trial->care == CARE_HASTY && !trial->is_from_start && plan->branch_work &&
        plan->needed.work > plan->branch_work) {
        uint64_t own = (plan->needed.work - plan->branch_work) * PASSING_MARGIN;
        limits.head_start = plan->branch_work;
        limits.work = smaller(limits.work, plan->branch_work + larger(own, LEAST_HASTY_WORK));
    }
    return limits;
}

bool plan_note_work(Plan *plan, const RecordResult *result, bool was_forked)
{
    plan->runs_until_survey -= smaller(plan->runs_until_survey, was_forked ? 1 : RUNS_PER_START);
    plan->run_work = result->needed.work - result->work_at_branch;
    plan->stage_work += was_forked ? plan->run_work + FORK_WORK : result->needed.work + START_WORK;
    if (!was_forked)
        plan->fork_before = result->last_sound_call;
    uint64_t round = smaller(plan->stage / (plan->point_count + 1), 16);
    uint64_t quota = larger(FIRST_STAGE_WORK, 4 * result->work_at_branch) << round;
    if (result->work_at_branch &&
        plan->stage_work < quota * (plan->point_count == 1 ? LONE_POINT_FACTOR : 1))
        return true;
    if (++plan->stage % (plan->point_count + 1) == 0) {
        plan->opening_seed = NEVER;
        plan->runs_until_survey = 0; /* some code may now be at other addresses */
    }
    plan->stage_work = plan->fork_before = 0;
    return false;
}
