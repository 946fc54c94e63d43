/* Puts probes in the program's processes: everywhere during a survey, which fills the book of
 * sites, and otherwise at the sites that the run may stop at. */
#ifndef RECORDER_PROBER_H
#define RECORDER_PROBER_H

#include "engine/engine.h"
#include "scheduler/scheduler.h"

typedef struct {
    uint64_t after_ticks; /* NEVER for none, unless the run is long */
    unsigned roles;       /* a bit for each role whose accesses are surveyed */
} Survey;

typedef struct Prober Prober;

Prober *prober_create(Engine *engine, SiteBook *book);
void prober_destroy(Prober *prober);

/* In a snapshot: gives it the probes that all its runs need. Returns whether any is new. */
bool prober_prepare(Prober *prober, Process *process);

/* From now on threads stop at sites: at once in this process, if it is not null, and in others when
 * they start threads of their own. */
void prober_begin(Prober *prober, Process *process, uint64_t seed, uint64_t site_bits,
                  Survey survey);
void prober_end(Prober *prober);
void prober_observe(Prober *prober, const Record *record);

void prober_before_run(Prober *prober, const Thread *thread, const Scheduler *scheduler);

/* Returns the access before which the thread has stopped, if it has. */
Visit prober_after_run(Prober *prober, const Thread *thread, const Stop *stop);

#endif
