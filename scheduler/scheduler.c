/* The queue of ready threads that all policies share, and the list of policies. */
#include "scheduler/scheduler.h"

#include <strings.h>

const Policy *const policies[] = {&policy_fair, &policy_random, NULL};

const Policy *policy_named(const char *name)
{
    for (const Policy *const *policy = policies; *policy; policy++)
        if (strcasecmp((*policy)->name, name) == 0)
            return *policy;
    return NULL;
}

Scheduler scheduler_create(const Policy *policy, uint64_t seed)
{
    return (Scheduler){.policy = policy, .random = seed};
}

void scheduler_add(Scheduler *scheduler, int32_t thread, Readiness readiness)
{
    VECTOR_INSERT(scheduler->ready, scheduler->policy->place(scheduler, readiness), thread);
}

bool scheduler_next(Scheduler *scheduler, Turn *turn)
{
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
}
