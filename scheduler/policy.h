/* The moves that policies are made of. */
#ifndef SCHEDULER_POLICY_H
#define SCHEDULER_POLICY_H

#include "scheduler/scheduler.h"

/* A run has its own rate for each of these, so that some runs do a thing often and others never. */
typedef enum {
    TRAIT_SHORT_TURNS,
    TRAIT_CALLS,
    TRAIT_SAMPLES,
    TRAIT_PAUSES,
    TRAIT_PARTNERS,
    TRAIT_CHANGES,
    TRAIT_PATIENCE,
    TRAIT_JVM_TIMEOUTS,
    TRAIT_RELEASES,
    TRAIT_CREATORS,
    TRAIT_READINESS /* one for each */
} Trait;

/* From 0 to 7. */
unsigned temper_of(const Scheduler *scheduler, unsigned trait);

/* True once in 2 to 256 times, by the run's temper. */
bool happens(Scheduler *scheduler, unsigned trait);

/* The same in half of the runs, and never in the rest. */
bool may_happen(Scheduler *scheduler, unsigned trait);

void enqueue(Scheduler *scheduler, Candidate candidate);
Hold *hold_back(Scheduler *scheduler, Candidate candidate);

/* Now and then stops every thread until the next timeout, so that it comes first. */
void perhaps_pause(Scheduler *scheduler);

/* Mostly long, because sites end turns where it matters. */
void draw_turn(Scheduler *scheduler, Turn *turn);

/* The same for a thread until `ranking` changes; never below RECENT_DEMOTIONS + 1. */
uint64_t rank_of(const Scheduler *scheduler, int32_t thread);

/* The first with the highest priority, unless one has been passed over for too long. */
size_t most_urgent(Scheduler *scheduler);

#endif
