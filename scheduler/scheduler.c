/* The queue of ready threads and the holds, which all policies share; and the list of policies. */
#include "scheduler/policy.h"

#include <strings.h>

/* Delays can take a quarter of any stretch of time, and half a second more. A timeout that only
 * guards against hangs is longer than that, so it does not go off in a correct program. */
#define FULL_CREDIT (375 * MILLISECOND)

/* A turn uses up this many of a hold's, if it is spent waiting for the held thread or is on credit.
 */
enum { SPINNING_TURN_COST = 16, UNPAID_TURN_COST = 256 };

const Policy *const policies[] = {&policy_fair, &policy_random, &policy_hold, &policy_pct,
                                  &policy_pos,  &policy_chaos,  NULL};

const Policy *policy_named(const char *name)
{
    for (const Policy *const *policy = policies; *policy; policy++)
        if (strcasecmp((*policy)->name, name) == 0)
            return *policy;
    return NULL;
}

void scheduler_restart(Scheduler *scheduler, const Policy *policy, uint64_t seed)
{
    scheduler->policy = policy;
    scheduler->random = seed;
    scheduler->temper = random_next(&scheduler->random);
    scheduler->ranking = random_next(&scheduler->random);
    scheduler->credit = FULL_CREDIT;
    scheduler->rescues = 0;
    scheduler->is_paused = false;
    scheduler->waiting_until = 0;
    VECTOR_EACH (hold, scheduler->holds)
        enqueue(scheduler, hold->candidate);
    scheduler->holds.count = 0;
    size_t waiting = scheduler->ready.count;
    while (waiting--) {
        Candidate first = scheduler->ready.items[0];
        VECTOR_REMOVE(scheduler->ready, 0);
        first.readiness = READY_WOKEN;
        policy->admit(scheduler, first);
    }
}

static void keep_time(Scheduler *scheduler, uint64_t now)
{
    uint64_t passed = now - smaller(now, scheduler->now);
    bool delays = scheduler->holds.count || scheduler->is_paused;
    scheduler->now = now;
    /* A long run earns its patience back. */
    uint64_t seconds = (scheduler->busy_time + (scheduler->is_idle ? 0 : passed)) / SECOND -
                       scheduler->busy_time / SECOND;
    scheduler->rescues = seconds ? 0 : scheduler->rescues;
    scheduler->busy_time += scheduler->is_idle ? 0 : passed;
    scheduler->credit = delays ? scheduler->credit - smaller(scheduler->credit, passed * 3 / 4)
                               : smaller(FULL_CREDIT, scheduler->credit + passed / 4);
}

void scheduler_add(Scheduler *scheduler, Candidate candidate, uint64_t now)
{
    keep_time(scheduler, now);
    /* Or the first of several new threads would mostly be done before the last has started. */
    if (candidate.is_creator && candidate.readiness == READY_AT_SITE &&
        temper_of(scheduler, TRAIT_CREATORS) < 4)
        candidate = (Candidate){.thread = candidate.thread, .readiness = READY_AFTER_CALL};
    scheduler->policy->admit(scheduler, candidate);
}

uint64_t scheduler_patience(const Scheduler *scheduler)
{
    return scheduler->now < scheduler->waiting_until ? scheduler->waiting_until - scheduler->now
                                                     : NEVER;
}

/* Returns whether there is a timeout that we can afford to wait for. */
static bool await_timeout(Scheduler *scheduler)
{
    uint64_t delay =
        scheduler->next_timeout(scheduler->context, temper_of(scheduler, TRAIT_JVM_TIMEOUTS) < 2);
    if (delay >= scheduler->credit)
        return false;
    scheduler->waiting_until = scheduler->now + larger(delay, 1);
    return true;
}

static void release(Scheduler *scheduler, size_t index)
{
    enqueue(scheduler, scheduler->holds.items[index].candidate);
    VECTOR_REMOVE(scheduler->holds, index);
}

/* When the others have nothing to do, a hold ends, or time passes for it. */
static void end_holds(Scheduler *scheduler)
{
    Hold *holds = scheduler->holds.items;
    for (size_t i = scheduler->holds.count; i-- > 0;)
        if (!holds[i].turns_left)
            release(scheduler, i);
    size_t count = scheduler->holds.count;
    if (scheduler->ready.count || !count || scheduler->now < scheduler->waiting_until)
        return;
    /* Oldest first makes threads take turns, which is what most races of several steps need. */
    size_t any = happens(scheduler, TRAIT_RELEASES) || temper_of(scheduler, TRAIT_RELEASES) < 3
                     ? random_below(&scheduler->random, count)
                     : 0;
    if (!holds[any].timeouts_left || !await_timeout(scheduler))
        release(scheduler, any);
    else
        VECTOR_EACH (hold, scheduler->holds)
            hold->timeouts_left -= hold->timeouts_left > 0;
}

static bool pauses(Scheduler *scheduler)
{
    if (scheduler->is_paused && scheduler->now >= scheduler->waiting_until)
        scheduler->is_paused = !scheduler->is_idle && await_timeout(scheduler);
    return scheduler->is_paused;
}

/* On a real machine a compiler has a core to itself. Here it would fall behind a program that has
 * many threads, which would all spend their run in code that natively they soon leave. */
uint64_t scheduler_compiler_share(const Scheduler *scheduler)
{
    enum { LARGEST_SHARE = 8 };
    uint64_t share = 0;
    VECTOR_EACH (candidate, scheduler->ready)
        share += !candidate->is_compiler;
    return scheduler->policy->favours_compilers ? smaller(larger(share, 1), LARGEST_SHARE) : 1;
}

bool scheduler_next(Scheduler *scheduler, Turn *turn, uint64_t now)
{
    keep_time(scheduler, now);
    end_holds(scheduler);
    scheduler->is_idle = pauses(scheduler) || !scheduler->ready.count;
    if (scheduler->is_idle)
        return false;
    *turn = (Turn){0};
    size_t index = scheduler->policy->choose(scheduler, turn);
    Candidate chosen = scheduler->ready.items[index];
    VECTOR_REMOVE(scheduler->ready, index);
    uint64_t cost = !scheduler->credit                   ? UNPAID_TURN_COST
                    : chosen.readiness == READY_SPINNING ? SPINNING_TURN_COST
                                                         : 1;
    VECTOR_EACH (hold, scheduler->holds)
        hold->turns_left -= smaller(hold->turns_left, cost);
    turn->thread = chosen.thread;
    turn->ticks *= chosen.is_compiler ? scheduler_compiler_share(scheduler) : 1;
    if (chosen.visit.word)
        sites_note_access(scheduler->book, chosen.thread, &chosen.visit);
    return true;
}

bool scheduler_take(Scheduler *scheduler, int32_t thread)
{
    for (size_t i = scheduler->ready.count; i-- > 0;)
        if (scheduler->ready.items[i].thread == thread) {
            VECTOR_REMOVE(scheduler->ready, i);
            return true;
        }
    return false;
}

uint64_t scheduler_delay_sampler(Scheduler *scheduler, uint64_t interval)
{
    uint64_t longest = smaller(interval, 10 * MILLISECOND) / 2;
    return scheduler->policy->moves_samplers ? random_below(&scheduler->random, longest + 1) : 0;
}

void scheduler_free(Scheduler *scheduler)
{
    VECTOR_FREE(scheduler->ready);
    VECTOR_FREE(scheduler->holds);
}
