/* The threads of a run by the names that schedules use: Java's where it is known, `main` for the
 * first, and otherwise the kernel's. Those that have ended keep their place in the order. */
#ifndef RECORDER_CAST_H
#define RECORDER_CAST_H

#include "engine/symbols/symbols.h"
#include "scheduler/schedule.h"

typedef struct {
    int32_t id;
    bool is_named; /* it no longer goes by its creator's name */
    bool is_jvms_own;
    bool has_ended;
    char name[sizeof((Actor){0}.name)];
} Member;

typedef struct {
    const Engine *engine;
    Symbols *symbols;
    VECTOR(Member) members; /* sorted by id, and so by age */
} Cast;

/* Returns the thread that this record lets a schedule find at its start, or null. */
const Thread *cast_observe(Cast *cast, const Record *record);

/* Valid until the next call. */
Member *cast_member(Cast *cast, uint64_t id);

/* Asks the JVM for the thread's name again. */
void cast_refresh(Cast *cast, const Thread *thread);
bool cast_matches(Cast *cast, int32_t id, const Actor *actor);

/* Has an ordinal only if another thread has the name so far. */
Actor cast_actor(Cast *cast, int32_t id);

/* Gives it one if namesakes have come since. */
void cast_tell_apart(const Cast *cast, Actor *actor);

#endif
