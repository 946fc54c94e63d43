/* One frame is in memory at a time, and nothing in it is used before its checksums hold. */
#include "trace/reader.h"

#include "trace/frame.h"

#include <errno.h>
#include <inttypes.h>
#include <lz4frame.h>
#include <stdio.h>

struct TraceReader {
    char *path;
    FILE *file;
    bool with_file_data;
    bool skims;
    bool checks_parts_only;
    LZ4F_dctx *decompressor;
    uint64_t frame_offset;
    uint64_t next_offset;
    uint64_t events_before_frame;
    Bytes stored;
    Bytes plain;
    size_t position;
    Record part; /* what `plain` is, if it is part of a file */
    TraceTotals totals;
};

static size_t read_bytes(TraceReader *reader, void *bytes, size_t size)
{
    size_t got = fread(bytes, 1, size, reader->file);
    if (ferror(reader->file))
        fail("cannot read %s: %s", reader->path, strerror(errno));
    return got;
}

TraceReader *reader_open(const char *path, bool with_file_data)
{
    TraceReader *reader = allocate_zeroed(sizeof *reader);
    reader->path = format_text("%s", path);
    reader->with_file_data = with_file_data;
    reader->file = fopen(path, "re");
    if (!reader->file)
        fail("cannot open %s: %s", path, strerror(errno));

    TracePreamble preamble;
    size_t got = read_bytes(reader, &preamble, sizeof preamble);
    if (!got)
        fail("%s is not a Reprise trace: it is empty", path);
    if (memcmp(preamble.magic, TRACE_MAGIC, smaller(got, sizeof preamble.magic)) != 0)
        fail("%s is not a Reprise trace", path);
    if (got < sizeof preamble)
        fail("%s is truncated: it ends inside its header", path);
    uint32_t version = le32toh(preamble.version);
    if (version > TRACE_VERSION)
        fail("%s has format version %" PRIu32
             ", newer than this Reprise reads (%d): upgrade Reprise",
             path, version, TRACE_VERSION);
    if (!version)
        reader_damaged(reader, "its format version does not exist");
    reader->next_offset = reader->totals.event_bytes = sizeof preamble;
    if (LZ4F_isError(LZ4F_createDecompressionContext(&reader->decompressor, LZ4F_VERSION)))
        fail("out of memory");
    return reader;
}

static void decompress(TraceReader *reader, size_t skipped, size_t plain_size)
{
    VECTOR_SPLICE(reader->plain, 0, reader->plain.count, plain_size);
    size_t produced = plain_size;
    size_t consumed = reader->stored.count - skipped;
    size_t outcome = LZ4F_decompress(reader->decompressor, reader->plain.items, &produced,
                                     reader->stored.items + skipped, &consumed, NULL);
    if (outcome != 0 || produced != plain_size || consumed != reader->stored.count - skipped)
        reader_damaged(reader, "a frame fails its checksum");
    reader->position = 0;
}

/* Makes the frame one RECORD_FILE_DATA, unless it is only to be checked. */
static void unpack_part(TraceReader *reader, size_t plain_size)
{
    PartHead head;
    if (reader->stored.count < sizeof head || plain_size > RECORD_MAX_DATA)
        reader_damaged(reader, "a part of a file is malformed");
    memcpy(&head, reader->stored.items, sizeof head);
    uint64_t hash =
        XXH3_64bits(reader->stored.items + sizeof head, reader->stored.count - sizeof head);
    if (head.checksum != part_checksum(&head, hash))
        reader_damaged(reader, "a frame fails its checksum");
    if (reader->checks_parts_only)
        return;
    decompress(reader, sizeof head, plain_size);
    reader->part = (Record){.kind = RECORD_FILE_DATA,
                            .file = {le64toh(head.file), le64toh(head.offset)},
                            .data = reader->plain.items,
                            .size = plain_size};
}

/* Of the frame at `next_offset`, which it counts and moves past. */
static bool read_head(TraceReader *reader, FrameHead *head)
{
    reader->frame_offset = reader->next_offset;
    if (read_bytes(reader, head, sizeof *head) < sizeof *head)
        return false;
    if (head->checksum != frame_head_checksum(head, reader->frame_offset))
        reader_damaged(reader, "a frame's head fails its checksum");
    *head = (FrameHead){le64toh(head->events_before), le32toh(head->kind),
                        le32toh(head->stored_size), le32toh(head->plain_size), 0};
    if (head->stored_size > FRAME_MAX_SIZE || head->plain_size > FRAME_MAX_SIZE)
        reader_damaged(reader, "a frame exceeds the limit of 16 MiB");
    reader->next_offset += sizeof *head + head->stored_size;
    return true;
}

static bool holds_file(const FrameHead *head)
{
    return head->kind == FRAME_FILE_RECORDS || head->kind == FRAME_FILE_PART;
}

static void count_frame(TraceReader *reader, const FrameHead *head)
{
    *(holds_file(head) ? &reader->totals.file_bytes : &reader->totals.event_bytes) +=
        sizeof *head + head->stored_size;
}

static bool read_contents(TraceReader *reader, const FrameHead *head)
{
    VECTOR_SPLICE(reader->stored, 0, reader->stored.count, head->stored_size);
    return read_bytes(reader, reader->stored.items, head->stored_size) == head->stored_size;
}

/* If a whole skim lies ahead, it is read in place of the frames before it. */
static bool read_skim(TraceReader *reader)
{
    uint64_t start = reader->next_offset;
    TraceTotals totals = reader->totals;
    for (FrameHead head; read_head(reader, &head);) {
        count_frame(reader, &head);
        if (head.kind == FRAME_SKIM && read_contents(reader, &head)) {
            decompress(reader, 0, head.plain_size);
            return true;
        }
        must(fseeko(reader->file, (off_t)reader->next_offset, SEEK_SET), "go on in the trace");
    }
    reader->next_offset = start;
    reader->totals = totals;
    must(fseeko(reader->file, (off_t)start, SEEK_SET), "go back in the trace");
    return reader->skims = false;
}

static bool read_frame(TraceReader *reader)
{
    FrameHead head;
    reader->events_before_frame = reader->totals.events;
    reader->part.kind = 0;
    reader->position = reader->plain.count = 0;
    if (reader->skims && read_skim(reader))
        return true;
    if (!read_head(reader, &head))
        return false;
    if (head.events_before != reader->totals.events)
        reader_damaged(reader, "events are missing");
    reader->checks_parts_only &= head.kind == FRAME_FILE_PART;
    if (!holds_file(&head) || reader->with_file_data ||
        fseeko(reader->file, head.stored_size, SEEK_CUR) < 0) {
        if (!read_contents(reader, &head))
            return false;
        if (head.kind == FRAME_FILE_PART)
            unpack_part(reader, head.plain_size);
        else
            decompress(reader, 0, head.plain_size);
    }
    if (head.kind == FRAME_SKIM)
        reader->position = reader->plain.count;
    count_frame(reader, &head);
    return true;
}

bool reader_next(TraceReader *reader, Record *record)
{
    while (reader->position == reader->plain.count)
        if (!read_frame(reader))
            return false;
    const uint8_t *cursor = reader->plain.items + reader->position;
    const uint8_t *end = reader->plain.items + reader->plain.count;
    if (reader->part.kind) {
        *record = reader->part;
        cursor = end;
    } else if (!record_decode(&cursor, end, record)) {
        reader_damaged(reader, "a record is malformed");
    }
    reader->position = (size_t)(cursor - reader->plain.items);
    reader->totals.events += reader->skims && record->kind == RECORD_PASSED
                                 ? record->passed.preemptions + record->passed.system_calls
                                 : record_is_event(record->kind);
    return true;
}

bool reader_peek(const TraceReader *reader, size_t *ahead, Record *record)
{
    const uint8_t *next = reader->plain.items + reader->position;
    const uint8_t *cursor = next + *ahead;
    bool is_there = record_decode(&cursor, reader->plain.items + reader->plain.count, record);
    *ahead = (size_t)(cursor - next);
    return is_there;
}

void reader_use_skims(TraceReader *reader)
{
    reader->skims = ftello(reader->file) >= 0; /* a pipe can only be read through */
}

void reader_pass_over_file(TraceReader *reader)
{
    reader->checks_parts_only = true;
}

Bookmark reader_tell(const TraceReader *reader)
{
    return (Bookmark){reader->frame_offset, reader->events_before_frame, reader->position,
                      reader->totals};
}

void reader_seek(TraceReader *reader, const Bookmark *bookmark)
{
    reader->next_offset = bookmark->frame_offset;
    reader->totals.events = bookmark->events_before_frame;
    must(fseeko(reader->file, (off_t)bookmark->frame_offset, SEEK_SET), "go back in the trace");
    if (!read_frame(reader) || bookmark->position > reader->plain.count)
        reader_damaged(reader, "it has changed since it was opened");
    reader->position = bookmark->position;
    reader->totals = bookmark->totals;
}

const TraceTotals *reader_totals(const TraceReader *reader)
{
    return &reader->totals;
}

const char *reader_path(const TraceReader *reader)
{
    return reader->path;
}

void reader_damaged(const TraceReader *reader, const char *reason)
{
    fail("%s is damaged: %s (frame at byte %" PRIu64 ", after event %" PRIu64 ")", reader->path,
         reason, reader->frame_offset, reader->totals.events);
}

void reader_close(TraceReader *reader)
{
    LZ4F_freeDecompressionContext(reader->decompressor);
    fclose(reader->file);
    VECTOR_FREE(reader->stored);
    VECTOR_FREE(reader->plain);
    free(reader->path);
    free(reader);
}
