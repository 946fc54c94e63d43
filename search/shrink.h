/* From a trace's many switches to the few holds that bring its failure about. */
#ifndef SEARCH_SHRINK_H
#define SEARCH_SHRINK_H

#include "search/lab.h"

/* What is known of a failure on a build that has it. */
typedef struct {
    bool has_schedule;
    bool is_from_start; /* its steps come before any snapshot */
    Schedule schedule;
    Rate rates[STAGES];
} Baseline;

typedef struct {
    Baseline baseline;
    uint64_t runs;
    Trial *story; /* a failing run of the schedule, if it has one */
    bool has_broken_down;
} Shrinking;

/* Measures the rates too. Writes that run's trace to `trace_fd`, unless that is -1. */
Shrinking shrink(Setup *setup, Budget *budget, int trace_fd);
void shrinking_free(Shrinking *shrinking);

/* proposals.c: the schedules to try. */

typedef struct Proposer Proposer;

/* `spots` must begin with those of the switches. */
Proposer *proposer_create(const Incident *incident, Spots *spots);
void proposer_destroy(Proposer *proposer);

/* That a run makes to their spots, up to the last switch. */
uint64_t proposer_visits(const Proposer *proposer);

/* Some of the trace's switches: at first all of them, in their order. */
ScheduleSteps propose_from_trace(Proposer *proposer, bool is_from_start);

/* Each of the trace's switches alone, in turn; empty after the last. */
ScheduleSteps propose_single(Proposer *proposer);
ScheduleSteps propose_fewer(Proposer *proposer, const ScheduleSteps *steps);

#endif
