/* Lets threads run long, but holds one back where a race could be, while the others go on: always
 * at a site where threads share memory, and now and then when it starts, wakes or is preempted. How
 * often is drawn once a run, so that some runs make few holds and others many. */
#include "scheduler/scheduler.h"

enum {
    LONG_TURN_TICKS = 200000,
    SHORT_TURN_BITS = 17,
    MAX_INSTRUCTIONS = 32,
    HINTS_PER_TURN = 4,
    CALL_BITS = 4,
    /* Up to 262 ms: past most timeouts that race, short of those that only guard against hangs. */
    HOLD_BITS = 12
};

#define HOLD_UNIT (64 * MICROSECOND)

enum { TRAIT_SHORT_TURNS, TRAIT_CALLS, TRAIT_SAMPLES, TRAIT_HOLDS /* one for each readiness */ };

/* True once in 2 to 256 times, by three bits of the run's temper. */
static bool happens(Scheduler *scheduler, unsigned trait)
{
    return random_below(&scheduler->random, (uint64_t)2 << (scheduler->temper >> trait * 3 & 7)) ==
           0;
}

static size_t place(Scheduler *scheduler, Readiness readiness)
{
    (void)readiness;
    return scheduler->ready.count;
}

static size_t choose(Scheduler *scheduler, Turn *turn)
{
    uint64_t *random = &scheduler->random;
    bool is_short = happens(scheduler, TRAIT_SHORT_TURNS);
    turn->ticks = is_short ? random_magnitude(random, SHORT_TURN_BITS)
                           : LONG_TURN_TICKS / 2 + random_below(random, LONG_TURN_TICKS);
    turn->instructions = random_below(random, MAX_INSTRUCTIONS);
    turn->hints = HINTS_PER_TURN;
    turn->calls =
        happens(scheduler, TRAIT_CALLS) ? (uint32_t)random_magnitude(random, CALL_BITS) : 0;
    turn->ends_in_sample = happens(scheduler, TRAIT_SAMPLES);
    return random_below(random, scheduler->ready.count);
}

static uint64_t hold(Scheduler *scheduler, Readiness readiness)
{
    bool holds = readiness == READY_AT_SITE || happens(scheduler, TRAIT_HOLDS + readiness);
    return holds ? random_magnitude(&scheduler->random, HOLD_BITS) * HOLD_UNIT : 0;
}

static uint64_t delay_sampler(Scheduler *scheduler, uint64_t interval)
{
    return policy_random.delay_sampler(scheduler, interval);
}

const Policy policy_hold = {.name = "hold",
                            .summary =
                                "long turns; now and then a thread is held while the others run",
                            .place = place,
                            .choose = choose,
                            .delay_sampler = delay_sampler,
                            .compiler_share = 1,
                            .hold = hold};
