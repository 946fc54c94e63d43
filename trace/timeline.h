/* What each thread did and when. However long the trace, the result is of a size that a viewer can
 * load: every detail around one moment, and elsewhere only how busy each thread was. */
#ifndef TRACE_TIMELINE_H
#define TRACE_TIMELINE_H

#include "trace/summary.h"

typedef enum {
    /* Stretches of time. Those of one thread never overlap. */
    ITEM_TURN,
    ITEM_READY,
    ITEM_WAIT,
    ITEM_BUSY, /* stands for many of the above */
    /* Arrows, from within another thread's turn to just inside this one's. */
    ITEM_WAKE_UP,
    ITEM_CREATION,
    /* Instants. */
    ITEM_SIGNAL,
    ITEM_FAULT,
    ITEM_SAMPLE,
    ITEM_OUTPUT,
    ITEM_KINDS
} ItemKind;

typedef struct {
    ItemKind kind;
    const ThreadSummary *thread;
    uint64_t start;
    uint64_t end;
    uint64_t event; /* the last one at its end */
    union {
        struct {
            uint64_t first_event, ticks, pc, number;
            RecordKind last;
        } turn;
        struct {
            uint64_t kind, object, woken_by;
            bool timed_out;
        } wait;
        struct {
            uint64_t turns, running;
        } busy;
        const ThreadSummary *source;
        uint64_t number; /* of a signal, or a SampleKind */
        struct {
            uint64_t stream, size, ordinal;
        } output;
    };
} TimelineItem;

enum { TIMELINE_ITEMS_BEFORE = 80000, TIMELINE_ITEMS_AFTER = 20000, TIMELINE_BUSY_STEPS = 1000 };

typedef void TimelineSink(void *context, const TimelineItem *item);

typedef struct {
    uint64_t start;
    uint64_t end;
} TimeSpan;

/* Reads the trace that `summary` is of once more, and gives its items in no order. Returns the
 * time that has every detail. */
TimeSpan timeline_read(const char *path, const Summary *summary, uint64_t moment,
                       TimelineSink *sink, void *context);

#endif
