/* Round robin, as near to an ordinary kernel as one core allows. The seed varies each turn's
 * length, so that different seeds give different interleavings. */
#include "scheduler/policy.h"

enum {
    MEAN_TURN_TICKS = 400000, /* one to two milliseconds: a switch then costs under 1% */
    HINTS_PER_TURN = 8
};

/* A thread whose timer expired goes to the front, which keeps samplers and watchdogs on time.
 * Now and then it queues like the rest, or a few short sleepers could starve everyone else. */
static void admit(Scheduler *scheduler, Candidate candidate)
{
    if (candidate.readiness == READY_TIMED_OUT && random_below(&scheduler->random, 4) != 0)
        VECTOR_INSERT(scheduler->ready, 0, candidate);
    else
        enqueue(scheduler, candidate);
}

static size_t choose(Scheduler *scheduler, Turn *turn)
{
    turn->ticks = MEAN_TURN_TICKS / 2 + random_below(&scheduler->random, MEAN_TURN_TICKS);
    turn->hints = HINTS_PER_TURN;
    return 0;
}

const Policy policy_fair = {.name = "fair",
                            .summary = "round robin, with turns of a millisecond or two",
                            .admit = admit,
                            .choose = choose,
                            .favours_compilers = true,
                            .relayed_turn = MEAN_TURN_TICKS};
