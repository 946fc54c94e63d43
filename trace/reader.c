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
    LZ4F_dctx *decompressor;
    uint64_t frame_offset;
    uint64_t next_offset;
    uint64_t events_before_frame;
    Bytes stored;
    Bytes plain;
    size_t position;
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
    if (version != TRACE_VERSION)
        reader_damaged(reader, "its format version does not exist");
    reader->next_offset = reader->totals.event_bytes = sizeof preamble;
    if (LZ4F_isError(LZ4F_createDecompressionContext(&reader->decompressor, LZ4F_VERSION)))
        fail("out of memory");
    return reader;
}

static void decompress(TraceReader *reader, size_t plain_size)
{
    VECTOR_SPLICE(reader->plain, 0, reader->plain.count, plain_size);
    size_t produced = plain_size;
    size_t consumed = reader->stored.count;
    size_t outcome = LZ4F_decompress(reader->decompressor, reader->plain.items, &produced,
                                     reader->stored.items, &consumed, NULL);
    if (outcome != 0 || produced != plain_size || consumed != reader->stored.count)
        reader_damaged(reader, "a frame fails its checksum");
    reader->position = 0;
}

static bool read_frame(TraceReader *reader)
{
    FrameHead head;
    reader->frame_offset = reader->next_offset;
    reader->events_before_frame = reader->totals.events;
    if (read_bytes(reader, &head, sizeof head) < sizeof head)
        return false;
    uint32_t stored_size = le32toh(head.stored_size);
    if (head.checksum != frame_head_checksum(&head, reader->frame_offset))
        reader_damaged(reader, "a frame's head fails its checksum");
    if (stored_size > FRAME_MAX_SIZE || le32toh(head.plain_size) > FRAME_MAX_SIZE)
        reader_damaged(reader, "a frame exceeds the limit of 16 MiB");
    if (le64toh(head.events_before) != reader->totals.events)
        reader_damaged(reader, "events are missing");
    reader->next_offset += sizeof head + stored_size;

    bool is_file_data = le32toh(head.kind) == FRAME_FILE_DATA;
    if (!is_file_data || reader->with_file_data ||
        fseeko(reader->file, stored_size, SEEK_CUR) < 0) {
        VECTOR_SPLICE(reader->stored, 0, reader->stored.count, stored_size);
        if (read_bytes(reader, reader->stored.items, stored_size) < stored_size)
            return false;
        decompress(reader, le32toh(head.plain_size));
    }
    *(is_file_data ? &reader->totals.file_bytes : &reader->totals.event_bytes) +=
        sizeof head + stored_size;
    return true;
}

bool reader_next(TraceReader *reader, Record *record)
{
    while (reader->position == reader->plain.count)
        if (!read_frame(reader))
            return false;
    const uint8_t *cursor = reader->plain.items + reader->position;
    if (!record_decode(&cursor, reader->plain.items + reader->plain.count, record))
        reader_damaged(reader, "a record is malformed");
    reader->position = (size_t)(cursor - reader->plain.items);
    reader->totals.events += record_is_event(record->kind);
    return true;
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
