/* Executes a recorded program again, checking it against its trace. A replay is a series of turns:
 * one thread runs up to an event, and then the event's effects are applied. Whatever cannot be
 * followed ends Reprise. */
#ifndef REPLAYER_REPLAYER_H
#define REPLAYER_REPLAYER_H

#include "engine/engine.h"
#include "replayer/moment.h"

typedef struct {
    TraceReader *reader;
    Engine *engine;
    Thread *thread;  /* whose turn it is; null after the end */
    Record expected; /* the event that ends the turn */
    bool arrived;    /* at that event */
    siginfo_t fault; /* if it is one */
    uint64_t ticks_of_events;
    bool shows_output;
    bool is_straight; /* it never goes back, so it has no checkpoints */
    bool hung;
    int status;
} Replay;

/* The whole run, with its output. Returns the recording's exit status. */
int replay_trace(const char *path);

/* Stops at the start of the first turn. */
Replay replay_open(const char *path);
void replay_close(Replay *replay);
Moment replay_now(const Replay *replay);

/* Before arrival. Each moves towards the event, or arrives at it. Running goes no further than
 * `limit`, and returns true if it has paused for a breakpoint or a watchpoint. */
bool replay_run(Replay *replay, Position limit);
void replay_step(Replay *replay);

/* After arrival: applies the effects, up to the start of the next turn. */
void replay_next_turn(Replay *replay);

/* The same, one effect at a time. False when there is none left to apply. */
bool replay_next_effect(Replay *replay, Record *effect);
void replay_apply(Replay *replay, const Record *effect);

static inline Position position_of(const Thread *thread)
{
    return (Position){thread->ticks, thread->registers.pc};
}

#endif
