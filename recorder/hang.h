/* Deciding that a run has hung, from the records that it makes.
 *
 * A run is quiet while its threads only time out and go back to waits that they have been in
 * before. It has stalled when it has been quiet for long, and no thread is in a timed wait that it
 * has not been through several times: a long sleep is no hang. It is in a livelock when it has
 * done far more work than it should, the last half of it under fair scheduling; or when its
 * threads have long done nothing but come back to the same registers, with no deadline ahead. */
#ifndef RECORDER_HANG_H
#define RECORDER_HANG_H

#include "engine/kernel/kernel.h"

typedef struct {
    uint64_t time;       /* quiet for this long, by the program's clock, */
    uint64_t wakeups;    /* or through this many timeouts, */
    uint64_t repeats;    /* with each timed wait repeated this often */
    uint64_t work;       /* in ticks, as work_of counts them */
    uint64_t spinning;   /* of that work */
    uint64_t head_start; /* of `work`: what was done before the run began to vary */
    bool skips_dump;
} HangLimits;

/* A stop takes as long as some thousand ticks, so that a thread that only makes calls works too. */
static inline uint64_t work_of(const Record *event)
{
    enum { STOP_COST_TICKS = 2000 };
    return event->event.ticks + STOP_COST_TICKS;
}

/* The register digests at recent preemptions. */
typedef struct {
    uint32_t digests[1024];
} Spins;

/* Whether the event's thread has been preempted with these same registers before. */
static inline bool spins_repeat(Spins *spins, const Record *event)
{
    uint32_t *slot = &spins->digests[event->event.digest % COUNT_OF(spins->digests)];
    bool repeats = *slot == event->event.digest;
    *slot = (uint32_t)event->event.digest;
    return repeats;
}

typedef struct HangWatch HangWatch;

HangWatch *hang_watch_create(const Engine *engine, const HangLimits *limits);

/* `thread` is the record's, or null. */
void hang_observe(HangWatch *watch, const Record *record, const Thread *thread);
uint64_t hang_work_done(const HangWatch *watch);

/* Whether scheduling must be fair from now on. */
bool hang_is_suspected(const HangWatch *watch);

/* Between turns. On a hang, writes the verdict, asks each JVM for its thread dump, and then ends
 * the run. Returns how long an idle run can go before the next review. */
uint64_t hang_review(HangWatch *watch, Kernel *kernel, bool idle);

/* Frees the watch. Returns whether the run hung, and gives the most that it used of each limit. */
bool hang_watch_finish(HangWatch *watch, HangLimits *used);

#endif
