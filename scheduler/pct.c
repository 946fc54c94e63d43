/* Probabilistic concurrency testing (Burckhardt and others, ASPLOS 2010): threads have random
 * priorities, the highest always runs, and at a few random steps the running one drops below all.
 *
 * A run's length is not known beforehand, so each step is a change point with some chance. A thread
 * that spins drops too, or it could keep out the one that it waits for. */
#include "scheduler/policy.h"

static size_t place_among_demoted(const Scheduler *scheduler, int32_t thread)
{
    size_t place = 0;
    while (place < RECENT_DEMOTIONS && scheduler->demoted[place] != thread)
        place++;
    return place;
}

static void demote(Scheduler *scheduler, int32_t thread)
{
    size_t lower = smaller(place_among_demoted(scheduler, thread), RECENT_DEMOTIONS - 1);
    memmove(scheduler->demoted + 1, scheduler->demoted, lower * sizeof *scheduler->demoted);
    scheduler->demoted[0] = thread;
}

static uint64_t priority_of(const Scheduler *scheduler, int32_t thread)
{
    size_t place = place_among_demoted(scheduler, thread);
    return place < RECENT_DEMOTIONS ? place + 1 : rank_of(scheduler, thread);
}

static void admit(Scheduler *scheduler, Candidate candidate)
{
    bool changes = happens(scheduler, TRAIT_READINESS + candidate.readiness) &&
                   (candidate.readiness == READY_AT_SITE || happens(scheduler, TRAIT_CHANGES));
    enqueue(scheduler, candidate);
    if (changes || candidate.readiness == READY_SPINNING) {
        demote(scheduler, candidate.thread);
        VECTOR_EACH (other, scheduler->ready)
            other->priority = priority_of(scheduler, other->thread);
    }
    VECTOR_LAST(scheduler->ready).priority = priority_of(scheduler, candidate.thread);
    if (changes)
        perhaps_pause(scheduler);
}

static size_t choose(Scheduler *scheduler, Turn *turn)
{
    draw_turn(scheduler, turn);
    turn->ends_at_wake = true;
    return most_urgent(scheduler);
}

const Policy policy_pct = {.name = "pct",
                           .summary = "random priorities, which change at a few sites",
                           .admit = admit,
                           .choose = choose,
                           .moves_samplers = true,
                           .site_bits = 7};
