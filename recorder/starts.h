/* Finds the places from which runs are worth varying: the first thread or timer that the program
 * starts for its own work, and later ones that follow a long stretch with no start, as when it has
 * warmed up. A JVM's threads are known by name only once they have run, so one run finds the places
 * for the next. */
#ifndef RECORDER_STARTS_H
#define RECORDER_STARTS_H

#include "engine/engine.h"

enum { MAX_PHASES = 3 };

/* Each begins with a start, counted from 1 among those by threads other than the JVM's own. */
typedef struct {
    uint64_t count;
    uint64_t starts[MAX_PHASES];
    uint64_t last_start; /* for the program's own work */
} Phases;

typedef struct {
    uint64_t thread;
    uint64_t ticks; /* of the whole run, until then */
    bool is_jvms_own;
} Start;

typedef struct {
    VECTOR(Start) by_program;
    uint64_t ticks;
} Starts;

/* Whether it is a thread or a timer being started. */
bool record_is_start(const Record *record);

/* `role` is that of the record's thread. */
void starts_observe(Starts *starts, const Record *record, Role role);

/* Frees the list. */
Phases starts_finish(Starts *starts);

#endif
