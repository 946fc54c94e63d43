/* What each of a job's runs does, and what the job has learned from those before. A plan follows
 * from seeds and from the work that runs did, never from the wall clock, so a hunt repeats. */
#ifndef SEARCH_PLAN_H
#define SEARCH_PLAN_H

#include "recorder/recorder.h"

enum { MAX_BRANCH_POINTS = MAX_GUIDE_POINTS };

/* Holds no pointers, so that it can be in shared memory. */
typedef struct {
    HangLimits needed; /* by the passing runs */
    HangLimits limits;
    uint64_t point_count;
    uint64_t points[MAX_BRANCH_POINTS]; /* as `branch_after` counts */
    uint64_t last_start;
    uint64_t stage;        /* goes round the points, and then makes one run with no branch */
    uint64_t opening_seed; /* until the branch; another in each round */
    uint64_t stage_work;
    uint64_t fork_before; /* if this stage's point is too late for a snapshot */
    uint64_t run_work;    /* of the latest run, from its branch on */
    uint64_t branch_work; /* before the latest branch */
    uint64_t surveys;
    uint64_t runs_until_survey;
    uint64_t survey_gap;
    uint64_t sites_at_survey;
} Plan;

Plan plan_create(void);

/* Where the next run is to branch, or 0 if it is to take its own course from the start. */
uint64_t plan_branch_point(const Plan *plan);

/* `only` is the one policy to use, or null for the portfolio. */
Course plan_course(Plan *plan, const SiteBook *book, uint64_t seed, const Policy *only);
void plan_note_pass(Plan *plan, const RecordResult *result);

/* For a trial. A hasty one, whose verdict only guides a search, is called a livelock after ten
 * times the work that passing runs did from their branch on. Only a kept one gets a thread dump. */
HangLimits plan_limits(const Plan *plan, const Trial *trial);

/* Returns whether the next run branches at the same point. */
bool plan_note_work(Plan *plan, const RecordResult *result, bool was_forked);

#endif
