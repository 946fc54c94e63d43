/* Runs of one setup under chosen steps, one at a time, from a snapshot where that is sound. */
#ifndef SEARCH_LAB_H
#define SEARCH_LAB_H

#include "search/setup.h"

/* The time for one search. */
typedef struct {
    uint64_t started_at;
    uint64_t limit; /* 0 grows with the length of a run */
    uint64_t run_time;
} Budget;

Budget budget_begin(const Incident *incident, uint64_t limit);

/* By the wall clock: when this percentage of it will have been used. */
uint64_t budget_mark(const Budget *budget, uint64_t percent);
uint64_t budget_used(const Budget *budget); /* the percentage, up to 100 */
bool budget_allows(const Budget *budget, uint64_t percent);

typedef enum {
    RUN_CLEAN,
    RUN_FAILED, /* in the recorded way */
    RUN_DIFFERENT,
    RUN_CUT /* the time ran out, or there can be no more runs */
} RunEnding;

typedef struct {
    Setup *setup;
    Budget *budget;
    Spots spots;
    HuntOptions options;
    Hunt *hunt;
    Trial *trial; /* the latest */
    Rate *rates;  /* for its trace */
    Verdict verdict;
    uint64_t most_visits; /* to its spots, that a run may need before its last step; 0 if unknown */
    uint64_t runs;
    uint64_t random;
    bool has_broken_down; /* and said why */
} Lab;

/* The steps of its runs can use these spots. */
Lab *lab_open(Setup *setup, Budget *budget, const Spots *spots);
RunEnding lab_run(Lab *lab, const ScheduleSteps *steps, bool is_from_start);

/* How many of the latest run's steps matched. */
size_t lab_matches(const Lab *lab);
void lab_close(Lab *lab);

#endif
