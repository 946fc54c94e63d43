/* Deciding that a run has hung, from the records that it makes.
 *
 * A run is quiet while its threads only time out and go back to waits that they have been in
 * before. It has stalled when it has been quiet for long, and no thread is in a timed wait that it
 * has not been through several times: a long sleep is no hang. It is in a livelock when it has
 * used far more ticks than it should, the last half of them under fair scheduling. */
#ifndef RECORDER_HANG_H
#define RECORDER_HANG_H

#include "engine/kernel/kernel.h"

typedef struct {
    uint64_t time;    /* quiet for this long, by the program's clock, */
    uint64_t wakeups; /* or through this many timeouts, */
    uint64_t repeats; /* with each timed wait repeated this often */
    uint64_t ticks;
} HangLimits;

typedef struct HangWatch HangWatch;

HangWatch *hang_watch_create(const Engine *engine, const HangLimits *limits);
void hang_set_limits(HangWatch *watch, const HangLimits *limits);
void hang_observe(HangWatch *watch, const Record *record);

/* Whether scheduling must be fair from now on. */
bool hang_is_suspected(const HangWatch *watch);

/* Between turns. On a hang, writes the verdict, asks each JVM for its thread dump, and then ends
 * the run. Returns how long an idle run can go before the next review. */
uint64_t hang_review(HangWatch *watch, Kernel *kernel, bool idle);

/* Frees the watch. Returns whether the run hung, and gives the most that it used of each limit. */
bool hang_watch_finish(HangWatch *watch, HangLimits *used);

#endif
