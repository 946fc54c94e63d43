/* The program's clock, worked out from a trace's records as the engine would. */
#ifndef TRACE_CLOCK_H
#define TRACE_CLOCK_H

#include "arch/window.h"
#include "trace/record.h"

/* A zeroed one is at the start. */
typedef struct {
    uint64_t now;
    ClockLine line;
    uint64_t ticks; /* since the line's anchor */
} TraceClock;

static inline void trace_clock_follow(TraceClock *clock, const Record *record)
{
    RecordKind kind = record->kind;
    if (record_is_event(kind))
        clock->ticks += record->event.ticks;
    else if (kind == RECORD_PASSED)
        *clock =
            (TraceClock){0, {record->passed.anchor, record->passed.rate}, record->passed.ticks};
    else if (kind != RECORD_CLOCK)
        return;
    clock->now = clock_line_at(&clock->line, clock->ticks);
    if (kind == RECORD_SYSCALL || kind == RECORD_CLOCK) {
        clock->now += kind == RECORD_CLOCK ? record->clock.advance : NANOSECONDS_PER_SYSCALL;
        clock->line =
            (ClockLine){.anchor = clock->now,
                        .rate = kind == RECORD_CLOCK ? record->clock.rate : clock->line.rate};
        clock->ticks = 0;
    }
}

#endif
