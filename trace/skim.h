/* Nearly all of a long trace is routine: calls, their results, waits and wake-ups. A skim stands in
 * for a stretch of frames, with totals in place of those records and the rest as they were, so that
 * a summary need not read the stretch. */
#ifndef TRACE_SKIM_H
#define TRACE_SKIM_H

#include "trace/clock.h"

typedef struct {
    uint64_t thread;
    uint64_t ticks;
    uint64_t events;
    bool wait_changed;
    Record wait; /* the last RECORD_WAIT or RECORD_WAKE */
} Tally;

/* A zeroed one is at the start of a trace. */
typedef struct {
    Bytes records;
    uint64_t covered; /* bytes of records that they stand for */
    TraceClock clock;
    Record passed; /* since the last record that was kept */
    VECTOR(Tally) tallies;
} Skim;

/* Takes in a frame's records. True if the skim is ready: write `records`, then restart it. */
bool skim_frame(Skim *skim, const Bytes *frame);
void skim_restart(Skim *skim);

#endif
