/* Holds a thread back where a race could be, while the others go on: always at a site, and now and
 * then when it starts, wakes or is preempted.
 *
 * A thread that is held before an access may await a partner: another that comes to a conflicting
 * access of the same word. The two are then let through in an order that has not been tried. */
#include "scheduler/policy.h"

enum { FOLLOWING_TURN_BITS = 2 };

static Hold *partner_of(Scheduler *scheduler, const Visit *visit)
{
    VECTOR_EACH (hold, scheduler->holds)
        if (hold->awaits_partner && visits_conflict(&hold->candidate.visit, visit))
            return hold;
    return NULL;
}

static void meet(Scheduler *scheduler, Hold *held, Candidate arrival)
{
    bool arrival_has_led =
        sites_have_tried(scheduler->book, &arrival.visit, &held->candidate.visit);
    bool held_has_led = sites_have_tried(scheduler->book, &held->candidate.visit, &arrival.visit);
    /* The held thread came first, so it is the one that ordinary runs let go first. */
    uint64_t odds = arrival_has_led && !held_has_led ? 2 : 8;
    Candidate leader = arrival;
    if (random_below(&scheduler->random, odds) == 0) {
        leader = held->candidate;
        held->candidate = arrival;
    }
    held->awaits_partner = false;
    held->turns_left = random_magnitude(&scheduler->random, FOLLOWING_TURN_BITS);
    leader.priority = 1;
    enqueue(scheduler, leader);
}

static void admit(Scheduler *scheduler, Candidate candidate)
{
    Hold *partner = partner_of(scheduler, &candidate.visit);
    candidate.priority = 0;
    if (partner)
        meet(scheduler, partner, candidate);
    else if (candidate.readiness == READY_AT_SITE)
        hold_back(scheduler, candidate)->awaits_partner =
            candidate.visit.word &&
            random_below(&scheduler->random, 7) < temper_of(scheduler, TRAIT_PARTNERS);
    else if (may_happen(scheduler, TRAIT_READINESS + candidate.readiness))
        hold_back(scheduler, candidate);
    else
        enqueue(scheduler, candidate);
}

static size_t choose(Scheduler *scheduler, Turn *turn)
{
    draw_turn(scheduler, turn);
    size_t chosen = random_below(&scheduler->random, scheduler->ready.count);
    for (size_t i = 0; i < scheduler->ready.count; i++)
        chosen = scheduler->ready.items[i].priority ? i : chosen;
    return chosen;
}

const Policy policy_hold = {.name = "hold",
                            .summary = "holds a thread at a site until another gets there",
                            .admit = admit,
                            .choose = choose,
                            .moves_samplers = true,
                            .site_bits = 5};
