/* Partial-order sampling (Yuan, Yang and Gu, CAV 2018): each thread's next access has a random
 * priority, the highest goes, and those that conflict with it draw again.
 *
 * What threads do between sites commutes, so a thread that is not at one mostly runs first. */
#include "scheduler/policy.h"

static uint64_t draw_priority(Scheduler *scheduler)
{
    return 2 + random_next(&scheduler->random) / 2;
}

static void admit(Scheduler *scheduler, Candidate candidate)
{
    bool is_step = candidate.readiness == READY_AT_SITE ||
                   may_happen(scheduler, TRAIT_READINESS + candidate.readiness);
    candidate.priority = candidate.readiness == READY_SPINNING ? 1
                         : is_step                             ? draw_priority(scheduler)
                                                               : UINT64_MAX;
    enqueue(scheduler, candidate);
    if (candidate.readiness == READY_AT_SITE)
        perhaps_pause(scheduler);
}

static size_t choose(Scheduler *scheduler, Turn *turn)
{
    draw_turn(scheduler, turn);
    size_t index = most_urgent(scheduler);
    const Visit *made = &scheduler->ready.items[index].visit;
    VECTOR_EACH (other, scheduler->ready)
        if (visits_conflict(&other->visit, made))
            other->priority = draw_priority(scheduler);
    return index;
}

const Policy policy_pos = {.name = "pos",
                           .summary = "partial-order sampling of the accesses at sites",
                           .admit = admit,
                           .choose = choose,
                           .moves_samplers = true,
                           .site_bits = 7};
