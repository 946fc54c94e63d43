/* The tracer's side of a relay (arch/relay.h): its threads, and how much of its log has been read.
 * A team lasts for one goal. */
#ifndef ENGINE_TEAM_H
#define ENGINE_TEAM_H

#include "arch/relay.h"
#include "engine/engine.h"

struct Team {
    /* Told of each leg, once its thread has been brought to the end of it. Returns the pc that
     * goes with the next leg's goal. */
    uint64_t (*leg_ended)(void *context, Stop *stop, Thread *next);
    void *context;
    Relay *relay;
    Thread *threads[RELAY_RUNNERS]; /* the first is the goal's */
    uint8_t count;
    uint32_t legs_read;
    uint32_t data_read; /* of a script's */
};

void team_begin(Team *team, const Engine *engine, Thread *first);

/* The thread's number as a runner, after adding it if it is new; NO_RUNNER if it cannot be one. */
uint8_t team_add(Team *team, const Engine *engine, Thread *thread);
uint8_t team_find(const Team *team, const Thread *thread);

/* The program can write to the log. Null if the data does not lie inside it. */
const void *team_data(const Relay *relay, const Outcome *outcome);

/* The stretch of memory around an address in which no load, or no store, can fault, now or after
 * any translating. It is empty if there is none. */
Range team_safe_memory(const Space *space, uint64_t address, bool for_stores);

#endif
