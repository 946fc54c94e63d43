/* A few threads have low priority, and which ones changes now and then. They run only when the
 * rest cannot; during a starvation window they do not run at all. */
#include "scheduler/policy.h"

enum { WINDOW_BITS = 8 };

static bool is_low(const Scheduler *scheduler, int32_t thread)
{
    return rank_of(scheduler, thread) % (2 + temper_of(scheduler, TRAIT_PARTNERS) / 2) == 0;
}

static void admit(Scheduler *scheduler, Candidate candidate)
{
    bool may_change = happens(scheduler, TRAIT_READINESS + candidate.readiness);
    if (may_change)
        scheduler->ranking = random_next(&scheduler->random);
    if (may_change && happens(scheduler, TRAIT_CHANGES))
        scheduler->starving_for = random_magnitude(&scheduler->random, WINDOW_BITS);
    scheduler->starving_for -= scheduler->starving_for > 0;
    bool is_starved = is_low(scheduler, candidate.thread);
    candidate.priority = is_starved || candidate.readiness == READY_SPINNING
                             ? 1
                             : 2 + random_next(&scheduler->random) / 2;
    if (is_starved && scheduler->starving_for)
        hold_back(scheduler, candidate);
    else
        enqueue(scheduler, candidate);
}

static size_t choose(Scheduler *scheduler, Turn *turn)
{
    draw_turn(scheduler, turn);
    return most_urgent(scheduler);
}

const Policy policy_chaos = {.name = "chaos",
                             .summary = "a few threads have low priority, and sometimes starve",
                             .admit = admit,
                             .choose = choose,
                             .moves_samplers = true,
                             .site_bits = 7};
