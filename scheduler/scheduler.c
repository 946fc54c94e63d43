/* The queue of ready threads that all policies share, and the list of policies. */
#include "scheduler/scheduler.h"

#include <strings.h>

const Policy *const policies[] = {&policy_fair, &policy_random, &policy_hold, NULL};

const Policy *policy_named(const char *name)
{
    for (const Policy *const *policy = policies; *policy; policy++)
        if (strcasecmp((*policy)->name, name) == 0)
            return *policy;
    return NULL;
}

uint64_t random_magnitude(uint64_t *random, uint64_t bits)
{
    return 1 + random_below(random, (uint64_t)2 << random_below(random, bits));
}

void scheduler_restart(Scheduler *scheduler, const Policy *policy, uint64_t seed)
{
    scheduler->policy = policy;
    scheduler->random = seed;
    scheduler->temper = random_next(&scheduler->random);
}

Scheduler scheduler_create(const Policy *policy, uint64_t seed)
{
    Scheduler scheduler = {0};
    scheduler_restart(&scheduler, policy, seed);
    return scheduler;
}

void scheduler_add(Scheduler *scheduler, int32_t thread, Readiness readiness, uint64_t now)
{
    enum { LONGEST_HOLD_TURN_BITS = 9 };
    uint64_t length = scheduler->policy->hold ? scheduler->policy->hold(scheduler, readiness) : 0;
    if (length)
        VECTOR_PUSH(scheduler->holds,
                    (Hold){thread, now + length,
                           1 + random_magnitude(&scheduler->random, LONGEST_HOLD_TURN_BITS)});
    else
        VECTOR_INSERT(scheduler->ready, scheduler->policy->place(scheduler, readiness), thread);
}

uint64_t scheduler_patience(const Scheduler *scheduler, uint64_t now)
{
    uint64_t patience = NEVER;
    VECTOR_EACH (hold, scheduler->holds)
        patience = smaller(patience, hold->until - smaller(hold->until, now));
    return patience;
}

static void end_holds(Scheduler *scheduler, uint64_t now)
{
    bool turn_follows = scheduler->ready.count > 0;
    for (size_t i = scheduler->holds.count; i-- > 0;) {
        Hold *hold = &scheduler->holds.items[i];
        hold->turns_left -= turn_follows;
        if (now >= hold->until || !hold->turns_left) {
            VECTOR_PUSH(scheduler->ready, hold->thread);
            VECTOR_REMOVE(scheduler->holds, i);
        }
    }
}

bool scheduler_next(Scheduler *scheduler, Turn *turn, uint64_t now)
{
    end_holds(scheduler, now);
    if (!scheduler->ready.count)
        return false;
    *turn = (Turn){0};
    size_t index = scheduler->policy->choose(scheduler, turn);
    turn->thread = scheduler->ready.items[index];
    VECTOR_REMOVE(scheduler->ready, index);
    return true;
}

void scheduler_free(Scheduler *scheduler)
{
    VECTOR_FREE(scheduler->ready);
    VECTOR_FREE(scheduler->holds);
}
