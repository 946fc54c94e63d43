/* Who runs next, and for how long. The scheduler sees only thread ids and its seed, so the same
 * calls always give the same turns. */
#ifndef SCHEDULER_SCHEDULER_H
#define SCHEDULER_SCHEDULER_H

#include "base/vector.h"

typedef struct {
    int32_t thread;
    uint64_t ticks;
    uint64_t instructions; /* to run after the last tick, so that a turn can end anywhere */
    uint32_t hints;        /* how many spin hints end the turn early */
    uint32_t calls;        /* how many system calls do; 0 for no limit */
    bool ends_in_sample;   /* a profiling timer is brought forward to its end */
} Turn;

typedef enum { READY_WOKEN, READY_TIMED_OUT, READY_PREEMPTED, READY_AT_SITE } Readiness;

typedef struct Scheduler Scheduler;

typedef struct {
    const char *name;
    const char *summary;
    /* Where in the queue a thread that became ready goes. */
    size_t (*place)(Scheduler *scheduler, Readiness readiness);
    /* Fills in the turn's length and returns the index in the queue of the thread that gets it. */
    size_t (*choose)(Scheduler *scheduler, Turn *turn);
    /* Nanoseconds by which to put off a sampler interrupt that is due after `interval`. */
    uint64_t (*delay_sampler)(Scheduler *scheduler, uint64_t interval);
    uint64_t compiler_share; /* how many times as long a JIT compiler's turns are */
    /* Nanoseconds for which to keep a thread that became ready out of the queue. May be null. */
    uint64_t (*hold)(Scheduler *scheduler, Readiness readiness);
} Policy;

/* Ends at a time, or after some turns, so that threads that spin for the held one do not for long.
 */
typedef struct {
    int32_t thread;
    uint64_t until;
    uint64_t turns_left;
} Hold;

struct Scheduler {
    const Policy *policy;
    uint64_t random;
    uint64_t temper; /* random bits that stay the same for the whole run */
    VECTOR(int32_t) ready;
    VECTOR(Hold) holds;
};

extern const Policy policy_fair;
extern const Policy policy_random;
extern const Policy policy_hold;

/* Every policy, the default first, then null. */
extern const Policy *const policies[];

const Policy *policy_named(const char *name);

Scheduler scheduler_create(const Policy *policy, uint64_t seed);

/* Goes on with the same threads under another policy and seed. */
void scheduler_restart(Scheduler *scheduler, const Policy *policy, uint64_t seed);
void scheduler_add(Scheduler *scheduler, int32_t thread, Readiness readiness, uint64_t now);

/* Takes a thread out of the queue and gives it a turn; false if none is ready. */
bool scheduler_next(Scheduler *scheduler, Turn *turn, uint64_t now);

/* Nanoseconds until a hold ends, or NEVER. */
uint64_t scheduler_patience(const Scheduler *scheduler, uint64_t now);

/* From 1 up to 2^bits, with each order of magnitude as likely as the next. */
uint64_t random_magnitude(uint64_t *random, uint64_t bits);
void scheduler_free(Scheduler *scheduler);

#endif
