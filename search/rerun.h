/* Does this build still fail that way? */
#ifndef SEARCH_RERUN_H
#define SEARCH_RERUN_H

#include "search/shrink.h"

typedef enum { ANSWER_NO, ANSWER_YES, ANSWER_UNKNOWN, ANSWERS } Answer;

typedef struct {
    uint64_t runs;
    uint64_t failures;
    uint64_t evidence; /* the clean runs that did what the stage meant them to */
    Rate measured;     /* on a build that fails */
} StageResult;

typedef struct {
    Verdict verdict;
    uint64_t count;
} OtherFailure;

typedef struct {
    Answer answer;
    char reason[160]; /* why it cannot be told */
    double confidence;
    Stage deciding;
    StageResult stages[STAGES];
    VECTOR(OtherFailure) others;
    size_t matched_steps; /* of the saved schedule, in the best of its runs */
    Inputs inputs;        /* that its first run read */
    double seconds;
} Finding;

extern const char *const answer_names[ANSWERS];
extern const char *const stage_names[STAGES];

Finding rerun(Setup *setup, const Baseline *baseline, Budget *budget);
Rate finding_total(const Finding *finding);
void finding_free(Finding *finding);

#endif
