/* Moving through a replay in either direction, with breakpoints and watchpoints. Going back is
 * going forward from a checkpoint: once to find the last place to stop at, and once to get there.
 */
#ifndef REPLAYER_TRAVEL_H
#define REPLAYER_TRAVEL_H

#include "replayer/focus.h"
#include "replayer/history.h"
#include "replayer/watches.h"

typedef struct {
    Focus focus;
    Replay replay;
    History history;
    PcSet breakpoints;
    Watches watches;

    /* Both may be null. The first is asked every few milliseconds. */
    bool (*is_interrupted)(void *context);
    void (*on_touch)(void *context, const Touch *touch);
    void *context;
} Travel;

typedef struct {
    uint64_t thread; /* to step, or to be the only one heard from; else 0 */
    bool steps;
    bool is_alone; /* other threads run as they did, but nothing stops them */
    bool shows_output;
} Motion;

typedef enum {
    HIT_NOTHING,
    HIT_STEP,
    HIT_BREAKPOINT,
    HIT_WATCH,
    HIT_FAILURE,
    HIT_THREAD_END, /* of the motion's thread, if it is alone */
    HIT_BEGIN,      /* of the process, or of the motion's thread */
    HIT_END,
    HIT_INTERRUPT
} HitKind;

typedef struct {
    HitKind kind;
    uint64_t thread;
    uint64_t address; /* with the next, of a watch */
    unsigned touches;
    Moment landing; /* where to stop for it, if going back */
} Hit;

/* It is at the start of the trace, which may be before the focus begins. */
Travel *travel_open(const char *path, const Focus *focus, uint64_t checkpoint_memory);
void travel_close(Travel *travel);

/* Stops for nothing on the way. */
void travel_seek(Travel *travel, Moment target);

/* Going forward, a breakpoint stops a thread before the instruction and a watch after it. Going
 * back, both stop it before. */
Hit travel_forward(Travel *travel, Motion motion);
Hit travel_back(Travel *travel, Motion motion);

/* What the process fails with at this moment; else zeros. */
siginfo_t travel_signal(const Travel *travel);

Process *travel_process(const Travel *travel);

/* The thread, if it is one of that process's now; else null. */
const Thread *travel_thread(const Travel *travel, uint64_t id);

/* That one if possible; else the one whose turn it is; else the first. */
const Thread *travel_likeliest_thread(const Travel *travel, uint64_t id);

#endif
