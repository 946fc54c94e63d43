/* Finds where start-up ends: at the first thread or timer that the program starts for its own work.
 * A JVM's threads are known by name only once they have run, so one run finds the place for the
 * next. */
#ifndef RECORDER_STARTS_H
#define RECORDER_STARTS_H

#include "engine/engine.h"

typedef struct {
    uint64_t thread;
    bool is_jvms_own;
} Start;

typedef struct {
    VECTOR(Start) by_program; /* by threads other than the JVM's own, in order */
} Starts;

void starts_observe(Starts *starts, const Engine *engine, const Record *record);

/* Frees the list. Returns that start's place in it, from 1; or 0 if there is none. */
uint64_t starts_finish(Starts *starts);

#endif
