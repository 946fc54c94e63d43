/* Appends records to a trace. A second thread compresses and writes them, in order. */
#ifndef TRACE_WRITER_H
#define TRACE_WRITER_H

#include "base/store.h"
#include "trace/record.h"

typedef struct TraceWriter TraceWriter;

/* Takes over `fd`. The writing thread inherits the caller's processor affinity. */
TraceWriter *writer_open(int fd, const char *path);
void writer_append(TraceWriter *writer, const Record *record);

typedef struct {
    uint64_t id;
    int fd;
    uint64_t offset;
    uint64_t size;
    const StoreKey *key; /* if not null, its compressed form is taken from the store, or kept */
} FileSpan;

/* Appends part of a mapped file, read later from its `fd`: keep it unchanged until writer_drain. */
void writer_append_file(TraceWriter *writer, FileSpan span);

/* Ends the current frame, so that it reaches the file soon. */
void writer_flush(TraceWriter *writer);

/* Waits until every finished frame is in the file. */
void writer_drain(TraceWriter *writer);
/* For a process that forks a run and waits for it. Drain first. The child resumes, and appends to
 * the same file; afterwards the parent rewinds, which takes that back. */
void writer_resume(TraceWriter *writer);
void writer_rewind(TraceWriter *writer);

void writer_close(TraceWriter *writer);

#endif
