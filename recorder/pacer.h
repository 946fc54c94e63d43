/* The recorder's part in a relay (arch/relay.h). The runtime can switch threads only in the order
 * in which they became ready, so only a policy that does the same can have one. */
#ifndef RECORDER_PACER_H
#define RECORDER_PACER_H

#include "engine/kernel/kernel.h"
#include "engine/team.h"
#include "scheduler/scheduler.h"

enum {
    SHORTEST_RUN_TICKS = 2000 /* so that a fast timer cannot leave the program no time at all */
};

/* Sets up a relay for the rest of the thread's turn. False if there can be none. */
bool pacer_prepare(Team *team, Kernel *kernel, const Engine *engine, const Scheduler *scheduler,
                   const Turn *turn);

/* A leg has ended a turn: makes the scheduler give the next turn to whoever ran next. */
void pacer_switch(Kernel *kernel, const Engine *engine, Scheduler *scheduler, Turn *turn,
                  const Stop *stop, const Thread *next);

#endif
