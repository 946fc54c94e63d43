/* Any ready thread, for a turn whose order of magnitude is random too, ending between any two
 * instructions. */
#include "scheduler/policy.h"

enum { SHORTEST_TURN_BITS = 4, LONGEST_TURN_BITS = 19, MAX_INSTRUCTIONS = 24, MAX_HINTS = 16 };

static size_t choose(Scheduler *scheduler, Turn *turn)
{
    uint64_t *random = &scheduler->random;
    uint64_t bits =
        SHORTEST_TURN_BITS + random_below(random, LONGEST_TURN_BITS - SHORTEST_TURN_BITS + 1);
    turn->ticks = 1 + random_below(random, (uint64_t)1 << bits);
    turn->instructions = random_below(random, MAX_INSTRUCTIONS);
    turn->hints = 1 + (uint32_t)random_below(random, MAX_HINTS);
    return random_below(random, scheduler->ready.count);
}

const Policy policy_random = {.name = "random",
                              .summary =
                                  "any thread, for 1 to 500,000 ticks, ending at any instruction",
                              .admit = enqueue,
                              .choose = choose,
                              .moves_samplers = true};
