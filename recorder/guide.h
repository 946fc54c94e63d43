/* A trace's schedule, as a guide for running its command again for real.
 *
 * While the new run does what the old one did, it is switched at the same instructions and sees the
 * same times. A changed input makes a thread do more or less; the guide then finds its place again
 * by the thread's next system call. */
#ifndef RECORDER_GUIDE_H
#define RECORDER_GUIDE_H

#include "engine/kernel/kernel.h"

enum { MAX_GUIDE_POINTS = 4, FOLLOWED_THREADS = 1024 };

/* An event, and what must be so before its thread runs to it; or a RECORD_BRANCH. */
typedef struct {
    uint64_t time; /* since the start */
    uint64_t ticks;
    uint64_t pc;     /* or the branch's seed */
    uint32_t thread; /* counted from the first */
    uint32_t rate;
    uint16_t number;
    uint8_t kind;
    bool follows_poll; /* a timeout, a timer or some input came just before */
    bool follows_sample;
    bool is_work; /* of the program's own, and no idle heartbeat */
} Step;

typedef struct {
    TraceHeader header;
    VECTOR(Step) steps; /* up to its failure */
    size_t event_count;
    uint64_t point_count;
    uint64_t points[MAX_GUIDE_POINTS]; /* steps from which to vary it, the nearest its end first */
} Guide;

/* It lasts as long as the process does. */
Guide guide_load(const char *path);

/* Gives a new run the recorded seed and clocks, and ids that are the recorded ones in job 0. */
void guide_choose_origin(const Guide *guide, uint64_t job, TraceHeader *header);

typedef struct {
    const Guide *guide; /* null once it has been left */
    const TraceHeader *header;
    uint64_t end;
    uint64_t next;
    uint64_t exact;  /* events that came as recorded */
    uint64_t strays; /* events in a row that the guide lacks */
    int32_t last_thread;
    uint64_t taken_until[FOLLOWED_THREADS]; /* by thread: steps before this one are behind it */
} Follower;

/* Brings the clock to the next step. Returns its thread's id, or 0 at the end. */
int32_t follower_prepare(Follower *follower, Kernel *kernel, const Engine *engine);

/* Then either that thread runs to this goal and its event is noted, or the step is skipped. */
Goal follower_goal(const Follower *follower, Thread *thread);
void follower_note(Follower *follower, const Record *event);
void follower_skip(Follower *follower);

#endif
