/* What one pass over a trace's records can say of its run. Nothing is executed. */
#ifndef CLI_SUMMARY_H
#define CLI_SUMMARY_H

#include "trace/header.h"

#include <jansson.h>
#include <stdio.h>

typedef struct {
    uint64_t id;
    uint64_t process;
    char name[16];
    uint64_t ticks;
    uint64_t events;
    bool ended;
    WaitKind wait; /* at the end of the trace, or of its process */
    uint64_t wait_object;
} ThreadSummary;

typedef struct {
    uint64_t id;
    char *program;
    bool ended;
    int status;
} ProcessSummary;

typedef struct {
    TraceHeader header;
    TraceTotals totals;
    VECTOR(ThreadSummary) threads;    /* sorted by id */
    VECTOR(ProcessSummary) processes; /* likewise */
    uint64_t counts[RECORD_KINDS];
    uint64_t records;
    uint64_t ticks;
    bool complete;
    int status;
} Summary;

/* summary.c */

/* Calls `visit`, if not null, with each record and the number of its event. */
Summary summarise(const char *path, void (*visit)(const Summary *, uint64_t event, const Record *));
void summary_free(Summary *summary);

/* text.c: the program's own text, which can hold any bytes. */

/* As one word for a shell, with control characters escaped. */
void print_quoted(FILE *out, const char *text, size_t size);

/* With U+FFFD for each byte that is not part of valid UTF-8. */
json_t *json_text(const char *text);

/* events.c */

void print_record(const Summary *summary, uint64_t event, const Record *record);
void print_record_as_json(const Summary *summary, uint64_t event, const Record *record);

#endif
