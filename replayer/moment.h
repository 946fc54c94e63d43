/* Names for the instants of a replay, and their order. */
#ifndef REPLAYER_MOMENT_H
#define REPLAYER_MOMENT_H

#include "base/base.h"

/* Of one thread, before the instruction at pc. It rises all through the thread's life. */
typedef struct {
    uint64_t ticks;
    uint64_t pc;
} Position;

#define START_OF_TURN ((Position){0, 0})
#define AT_THE_EVENT ((Position){NEVER, 0})

typedef struct {
    uint64_t event;    /* that ends the turn */
    Position position; /* of the thread whose turn it is */
    uint64_t effort;   /* about how long it takes to replay to here; no part of the order */
} Moment;

#define EFFORT_OF_TICK ((uint64_t)4)
#define EFFORT_OF_EVENT (40 * MICROSECOND)

static inline uint64_t effort_of(uint64_t events, uint64_t ticks)
{
    return events * EFFORT_OF_EVENT + ticks * EFFORT_OF_TICK;
}

static inline bool position_before(Position a, Position b)
{
    return a.ticks != b.ticks ? a.ticks < b.ticks : a.pc < b.pc;
}

static inline bool moment_before(Moment a, Moment b)
{
    return a.event != b.event ? a.event < b.event : position_before(a.position, b.position);
}

#endif
