/* What was run, and on what: the records that open every trace. */
#ifndef TRACE_HEADER_H
#define TRACE_HEADER_H

#include "trace/reader.h"
#include "trace/writer.h"

enum { MAX_CPUS = 1024 };

typedef struct {
    char *isa;
    Bytes cpu; /* the ISA's own description of the processor that the program saw */
    char *policy;
    char *directory;
    Strings arguments;
    Strings environment;
    uint64_t seed;
    uint64_t cpus;
    bool virtual_clock;
    uint64_t page_size;
    uint64_t realtime; /* the program's two clocks at its start, in nanoseconds */
    uint64_t monotonic;
    uint64_t first_thread;
} TraceHeader;

void header_write(const TraceHeader *header, TraceWriter *writer);
void header_read(TraceHeader *header, TraceReader *reader);
void header_free(TraceHeader *header);

#endif
