/* Finds a schedule's spots in the program's code as it is translated or interpreted, and keeps each
 * thread's count of visits to them. It serves a replay as well as a recording. */
#ifndef RECORDER_WIRING_H
#define RECORDER_WIRING_H

#include "engine/symbols/symbols.h"
#include "scheduler/schedule.h"

typedef struct Wiring Wiring;

/* Before any code has run. The spots and the symbols must outlast it. */
Wiring *wiring_create(Engine *engine, Symbols *symbols, const Spots *spots);
void wiring_destroy(Wiring *wiring);
void wiring_observe(Wiring *wiring, const Record *record);

/* `stop_at` has a visit for each spot, or 0. If it is null, nothing is counted. */
void wiring_before_run(Wiring *wiring, const Thread *thread, const uint64_t *stop_at);

/* Returns whether the thread has stopped only to have wires laid. */
bool wiring_after_run(Wiring *wiring, Thread *thread);

/* Of all threads to all spots, which is what the wires cost. */
uint64_t wiring_total(const Wiring *wiring);

/* One count for each spot. */
uint64_t *wiring_visits(Wiring *wiring, int32_t thread);

/* Without what differs from run to run in the name of a hidden class. */
void steady_name(char *name);

#endif
