/* Who runs next, and for how long. The scheduler sees only thread ids, sites and its seed, so the
 * same calls always give the same turns.
 *
 * A policy orders the ready threads, and may hold some back. What keeps a correct program correct
 * under all of them is here: nobody waits for ever, and delays are paid for out of a budget. */
#ifndef SCHEDULER_SCHEDULER_H
#define SCHEDULER_SCHEDULER_H

#include "scheduler/sites.h"

typedef struct {
    int32_t thread;
    uint64_t ticks;
    uint64_t instructions; /* to run after the last tick, so that a turn can end anywhere */
    uint32_t hints;        /* how many spin hints end the turn early */
    uint32_t calls;        /* how many system calls do; 0 for no limit */
    bool is_cut_short;     /* so its end counts as a site */
    bool ends_at_wake;     /* so does making another thread ready */
    bool ends_in_sample;   /* a profiling timer is brought forward to its end */
} Turn;

typedef enum {
    READY_WOKEN,
    READY_TIMED_OUT,
    READY_PREEMPTED,
    READY_SPINNING,
    READY_AFTER_CALL,
    READY_AT_SITE
} Readiness;

typedef struct {
    int32_t thread;
    Readiness readiness;
    bool is_compiler;
    bool is_creator; /* of the newest thread, and likely to start more */
    Visit visit;     /* the access that it will make first, if it is at a site */
    uint64_t priority;
    uint64_t since; /* by the scheduler's `busy_time` */
} Candidate;

/* Ends when the others have had some turns, or have nothing to do. Before that it may let time pass
 * to a few of their timeouts. */
typedef struct {
    Candidate candidate;
    uint64_t turns_left;
    uint64_t timeouts_left;
    bool awaits_partner;
} Hold;

typedef struct Scheduler Scheduler;

typedef struct {
    const char *name;
    const char *summary;
    /* Queues or holds a thread that has become ready. */
    void (*admit)(Scheduler *scheduler, Candidate candidate);
    /* Fills in the turn's length and returns the index in the queue of the thread that gets it. */
    size_t (*choose)(Scheduler *scheduler, Turn *turn);
    bool moves_samplers;
    bool favours_compilers;
    uint64_t relayed_turn; /* its usual ticks, if it always chooses the longest ready; else 0 */
    uint64_t site_bits;    /* a run arms up to 2 to the power of this; 0 for no sites */
} Policy;

enum { RECENT_DEMOTIONS = 32 };

struct Scheduler {
    const Policy *policy;
    SiteBook *book; /* null if the policy has no use for sites */
    /* Nanoseconds until the next timeout or timer, the JVM's own included or not. */
    uint64_t (*next_timeout)(void *context, bool with_jvms_own);
    void *context;
    uint64_t random;
    uint64_t temper; /* random bits that stay the same for the whole run */
    VECTOR(Candidate) ready;
    VECTOR(Hold) holds;
    uint64_t now;
    uint64_t busy_time; /* during which some thread ran */
    bool is_idle;
    bool is_paused;                    /* nobody runs until the next timeout */
    uint64_t waiting_until;            /* that timeout, for a pause or the holds */
    uint64_t credit;                   /* the delay that can still be afforded */
    uint64_t rescues;                  /* of threads that had starved */
    uint64_t ranking;                  /* picks each thread's priority */
    int32_t demoted[RECENT_DEMOTIONS]; /* below all others, the latest first and lowest */
    uint64_t starving_for;             /* this many more admissions */
};

extern const Policy policy_fair;
extern const Policy policy_random;
extern const Policy policy_hold;
extern const Policy policy_pct;
extern const Policy policy_pos;
extern const Policy policy_chaos;

/* Every policy, the default first, then null. */
extern const Policy *const policies[];

const Policy *policy_named(const char *name);

/* Starts a zeroed scheduler, or goes on with the same threads under another policy and seed. */
void scheduler_restart(Scheduler *scheduler, const Policy *policy, uint64_t seed);
void scheduler_add(Scheduler *scheduler, Candidate candidate, uint64_t now);

/* Takes a thread out of the queue and gives it a turn; false if time must pass first. */
bool scheduler_next(Scheduler *scheduler, Turn *turn, uint64_t now);

/* How many times as long as the others' a JIT compiler's turn would be now. */
uint64_t scheduler_compiler_share(const Scheduler *scheduler);

/* Takes this thread out of the queue, if it is there. */
bool scheduler_take(Scheduler *scheduler, int32_t thread);

/* When there was no turn to give: nanoseconds until a hold or a pause ends, or NEVER. */
uint64_t scheduler_patience(const Scheduler *scheduler);

/* Nanoseconds by which to put off a sampler interrupt that is due after `interval`. */
uint64_t scheduler_delay_sampler(Scheduler *scheduler, uint64_t interval);
void scheduler_free(Scheduler *scheduler);

#endif
