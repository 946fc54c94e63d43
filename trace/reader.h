/* Reads a trace's records in order. A foreign, newer or damaged file ends Reprise with a message.
 */
#ifndef TRACE_READER_H
#define TRACE_READER_H

#include "trace/record.h"

typedef struct TraceReader TraceReader;

typedef struct {
    uint64_t events;
    uint64_t event_bytes; /* as stored */
    uint64_t file_bytes;
} TraceTotals;

/* Without `with_file_data`, the frames that hold mapped files are counted but not read. */
TraceReader *reader_open(const char *path, bool with_file_data);

/* False after the last whole frame. The record's data lasts until the next call. */
bool reader_next(TraceReader *reader, Record *record);

/* Looks at the records that come next, up to the end of the frame. Start `*ahead` at 0. */
bool reader_peek(const TraceReader *reader, size_t *ahead, Record *record);

/* Before the first record: skims are to be read in place of the frames that they stand for. */
void reader_use_skims(TraceReader *reader);

/* After a RECORD_FILE_KEY: the file's contents are to be checked, but not returned. */
void reader_pass_over_file(TraceReader *reader);

/* A place between two records, after the first. */
typedef struct {
    uint64_t frame_offset;
    uint64_t events_before_frame;
    size_t position;
    TraceTotals totals;
} Bookmark;

Bookmark reader_tell(const TraceReader *reader);
void reader_seek(TraceReader *reader, const Bookmark *bookmark);

/* What has been read so far. */
const TraceTotals *reader_totals(const TraceReader *reader);
const char *reader_path(const TraceReader *reader);
_Noreturn void reader_damaged(const TraceReader *reader, const char *reason);
void reader_close(TraceReader *reader);

#endif
