/* What one pass over a trace's records can say of its run. Nothing is executed. Times are by the
 * program's clock, in nanoseconds from its start. */
#ifndef TRACE_SUMMARY_H
#define TRACE_SUMMARY_H

#include "trace/clock.h"
#include "trace/header.h"
#include "trace/place.h"

typedef struct {
    uint64_t event; /* 0 if there is none */
    uint64_t thread;
    uint64_t time;
    int signal;
    uint64_t pc;
    uint64_t address; /* as in its siginfo */
    uint64_t depth;   /* of handlers, when it happened */
    char place[96];
} Fault;

typedef struct {
    uint64_t id;
    uint64_t process;
    char name[16];
    uint64_t ticks;
    uint64_t events;
    bool ended;
    WaitKind wait; /* at the end of the trace, or of its process */
    uint64_t wait_object;
    uint64_t creator;
    Record stuck; /* of kind RECORD_STUCK if it was there when the run hung */
    Fault fault;  /* the outermost whose handler has not returned */
    uint64_t handler_depth;
    Activity *activity; /* when the run hung or its process crashed; else null */
    bool ended_process; /* by that crash: it took the fatal signal, or called exit */
} ThreadSummary;

typedef struct {
    uint64_t id;
    char *program;
    bool ended;
    uint64_t end_time;
    int status;
} ProcessSummary;

typedef struct {
    TraceHeader header;
    TraceTotals totals;
    VECTOR(ThreadSummary) threads;    /* sorted by id */
    VECTOR(ProcessSummary) processes; /* likewise */
    uint64_t counts[RECORD_KINDS];
    uint64_t records; /* that were read; a skim stands for many */
    uint64_t ticks;
    Record hang; /* of kind RECORD_HANG if the run hung */
    uint64_t hang_time;
    TraceClock clock;
    VECTOR(Excerpt) excerpts;
    bool complete;
    int status;
} Summary;

/* Calls `visit`, if not null, with each record and the number of its event. */
Summary summarise(const char *path, void (*visit)(const Summary *, uint64_t event, const Record *));
void summary_free(Summary *summary);
const ThreadSummary *summary_thread(const Summary *summary, uint64_t id);
const ProcessSummary *summary_process(const Summary *summary, uint64_t id);

/* The earliest fault, in any thread, that the program did not recover from; or null. */
const Fault *summary_first_fault(const Summary *summary);

/* The stack at the fault, without its handlers. It is empty if a handler has jumped out of it, and
 * belongs to the summary. */
Stack summary_fault_stack(const Summary *summary, const Fault *fault);

/* Java's name for it, if the trace has one. */
const char *summary_thread_name(const ThreadSummary *thread);

/* The thread that has to move before this one can, or null. */
const ThreadSummary *summary_awaited(const Summary *summary, const ThreadSummary *thread);

/* Of the cycle of waits that a thread is in, the member with the lowest id; or null. */
const ThreadSummary *summary_cycle(const Summary *summary, const ThreadSummary *thread);

#endif
