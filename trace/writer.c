/* The recorder only encodes. Finished frames queue for a thread that compresses and writes them;
 * it reads mapped files by itself, so that storing a JDK does not hold up the program. */
#include "trace/writer.h"

#include "trace/frame.h"
#include "trace/skim.h"

#include <errno.h>
#include <lz4frame.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#define FRAME_TARGET_SIZE MIB
#define MAX_QUEUED_BYTES (32 * MIB)

typedef struct {
    uint64_t events_before;
    uint64_t events_after;
    Bytes records; /* empty for a part of a file */
    FileSpan file;
    StoreKey key;
} Job;

struct TraceWriter {
    char *path;
    Job open;
    uint64_t events;

    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    VECTOR(Job) queue; /* a job stays here until it is written */
    uint64_t queued_bytes;
    bool closing;
    int error;

    /* The writing thread's own. */
    int fd;
    uint64_t offset;
    Skim skim;
    Bytes compressed;
    uint8_t file_part[RECORD_MAX_DATA];
};

/* How the store holds a part of a file; the compressed bytes follow. */
typedef struct {
    uint64_t size;
    uint64_t hash;
} KeptPart;

static bool compress(TraceWriter *writer, const void *plain, size_t size, bool with_checksum)
{
    LZ4F_preferences_t preferences = {
        .frameInfo = {.blockSizeID = LZ4F_max4MB, .contentChecksumFlag = with_checksum}};
    Bytes *compressed = &writer->compressed;
    VECTOR_SPLICE(*compressed, 0, compressed->count, LZ4F_compressFrameBound(size, &preferences));
    size_t stored =
        LZ4F_compressFrame(compressed->items, compressed->count, plain, size, &preferences);
    compressed->count = LZ4F_isError(stored) ? 0 : stored;
    errno = ENOMEM;
    return compressed->count;
}

/* `part` is null except for a FRAME_FILE_PART. */
static bool write_frame(TraceWriter *writer, FrameKind kind, uint64_t events, size_t plain_size,
                        const PartHead *part)
{
    size_t heads_size = sizeof(FrameHead) + (part ? sizeof *part : 0);
    size_t stored = heads_size - sizeof(FrameHead) + writer->compressed.count;
    struct {
        FrameHead frame;
        PartHead part;
    } heads = {{htole64(events), htole32(kind), htole32((uint32_t)stored),
                htole32((uint32_t)plain_size), 0},
               part ? *part : (PartHead){0}};
    heads.frame.checksum = frame_head_checksum(&heads.frame, writer->offset);
    writer->offset += sizeof(FrameHead) + stored;
    return write_fully(writer->fd, &heads, heads_size) &&
           write_fully(writer->fd, writer->compressed.items, writer->compressed.count);
}

static bool write_records(TraceWriter *writer, FrameKind kind, uint64_t events, const Bytes *plain)
{
    return compress(writer, plain->items, plain->count, true) &&
           write_frame(writer, kind, events, plain->count, NULL);
}

static bool read_kept_part(TraceWriter *writer, int kept, KeptPart *part)
{
    Bytes *compressed = &writer->compressed;
    if (read(kept, part, sizeof *part) != sizeof *part || part->size > FRAME_MAX_SIZE)
        return false;
    VECTOR_SPLICE(*compressed, 0, compressed->count, part->size);
    return read(kept, compressed->items, part->size) == (ssize_t)part->size;
}

static bool compress_part(TraceWriter *writer, int fd, uint64_t offset, size_t size, KeptPart *part)
{
    errno = EIO;
    if (pread(fd, writer->file_part, size, (off_t)offset) != (ssize_t)size ||
        !compress(writer, writer->file_part, size, false))
        return false;
    *part = (KeptPart){writer->compressed.count,
                       XXH3_64bits(writer->compressed.items, writer->compressed.count)};
    return true;
}

static bool write_file(TraceWriter *writer, const Job *job)
{
    const FileSpan *file = &job->file;
    int kept = file->key ? store_open(job->key, STORED_FRAMES) : -1;
    int keeping = file->key && kept < 0 ? store_begin() : -1;
    bool reads = kept >= 0, keeps = keeping >= 0, written = true;
    for (uint64_t done = 0; written && done < file->size; done += RECORD_MAX_DATA) {
        size_t size = smaller(RECORD_MAX_DATA, file->size - done);
        KeptPart part = {0};
        reads = reads && read_kept_part(writer, kept, &part);
        written = reads || compress_part(writer, file->fd, file->offset + done, size, &part);
        keeps = keeps && written && write_fully(keeping, &part, sizeof part) &&
                write_fully(keeping, writer->compressed.items, part.size);
        PartHead head = {htole64(file->id), htole64(file->offset + done), 0};
        head.checksum = part_checksum(&head, part.hash);
        written = written && write_frame(writer, FRAME_FILE_PART, job->events_before, size, &head);
    }
    int error = errno;
    if (keeps && written)
        store_publish(keeping, job->key, STORED_FRAMES);
    if (kept >= 0 || keeping >= 0)
        close(kept >= 0 ? kept : keeping);
    errno = error;
    return written;
}

static bool write_job(TraceWriter *writer, const Job *job)
{
    if (!job->records.count)
        return write_file(writer, job);
    if (!write_records(writer, FRAME_RECORDS, job->events_before, &job->records))
        return false;
    if (!skim_frame(&writer->skim, &job->records))
        return true;
    bool written = write_records(writer, FRAME_SKIM, job->events_after, &writer->skim.records);
    skim_restart(&writer->skim);
    return written;
}

static void *write_jobs(void *argument)
{
    TraceWriter *writer = argument;
    pthread_mutex_lock(&writer->lock);
    while (!writer->error && (writer->queue.count || !writer->closing)) {
        if (!writer->queue.count) {
            pthread_cond_wait(&writer->changed, &writer->lock);
            continue;
        }
        Job job = writer->queue.items[0];
        pthread_mutex_unlock(&writer->lock);
        int error = write_job(writer, &job) ? 0 : errno;
        free(job.records.items);
        pthread_mutex_lock(&writer->lock);
        writer->error = error;
        writer->queued_bytes -= job.records.count;
        VECTOR_REMOVE(writer->queue, 0);
        pthread_cond_broadcast(&writer->changed);
    }
    pthread_mutex_unlock(&writer->lock);
    return NULL;
}

static _Noreturn void fail_to_write(const char *path, int error)
{
    fail("cannot write the trace %s: %s", path, strerror(error));
}

/* Queues `job`, if any; then waits for an empty queue, or only for one with room. */
static void hand_over(TraceWriter *writer, const Job *job, bool until_empty)
{
    pthread_mutex_lock(&writer->lock);
    if (job) {
        VECTOR_PUSH(writer->queue, *job);
        writer->queued_bytes += job->records.count;
        pthread_cond_broadcast(&writer->changed);
    }
    while (!writer->error &&
           (until_empty ? writer->queue.count > 0 : writer->queued_bytes > MAX_QUEUED_BYTES))
        pthread_cond_wait(&writer->changed, &writer->lock);
    int error = writer->error;
    pthread_mutex_unlock(&writer->lock);
    if (error)
        fail_to_write(writer->path, error);
}

void writer_resume(TraceWriter *writer)
{
    pthread_mutex_init(&writer->lock, NULL);
    pthread_cond_init(&writer->changed, NULL);

    /* Signals are the recorder's to pass on, and SIGXFSZ must become an error here. */
    sigset_t all;
    sigfillset(&all);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &all);
    int error = pthread_create(&writer->thread, &attributes, write_jobs, writer);
    pthread_attr_destroy(&attributes);
    if (error)
        fail("cannot start a thread: %s", strerror(error));
}

void writer_rewind(TraceWriter *writer)
{
    if (ftruncate(writer->fd, (off_t)writer->offset) < 0 ||
        lseek(writer->fd, (off_t)writer->offset, SEEK_SET) < 0)
        fail_to_write(writer->path, errno);
}

TraceWriter *writer_open(int fd, const char *path)
{
    TracePreamble preamble = {TRACE_MAGIC, htole32(TRACE_VERSION)};
    if (!write_fully(fd, &preamble, sizeof preamble))
        fail_to_write(path, errno);
    TraceWriter *writer = allocate_zeroed(sizeof *writer);
    writer->path = format_text("%s", path);
    writer->fd = fd;
    writer->offset = sizeof preamble;
    writer_resume(writer);
    return writer;
}

void writer_append(TraceWriter *writer, const Record *record)
{
    record_encode(record, &writer->open.records);
    writer->events += record_is_event(record->kind);
    if (writer->open.records.count >= FRAME_TARGET_SIZE)
        writer_flush(writer);
}

void writer_append_file(TraceWriter *writer, FileSpan span)
{
    writer_flush(writer);
    hand_over(writer,
              &(Job){.events_before = writer->events,
                     .file = span,
                     .key = span.key ? *span.key : (StoreKey){0}},
              false);
}

void writer_flush(TraceWriter *writer)
{
    writer->open.events_after = writer->events;
    hand_over(writer, writer->open.records.count ? &writer->open : NULL, false);
    writer->open = (Job){.events_before = writer->events};
}

void writer_drain(TraceWriter *writer)
{
    hand_over(writer, NULL, true);
}

void writer_close(TraceWriter *writer)
{
    writer_flush(writer);
    writer_drain(writer);
    pthread_mutex_lock(&writer->lock);
    writer->closing = true;
    pthread_cond_broadcast(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
    pthread_join(writer->thread, NULL);
    if (close(writer->fd) < 0)
        fail_to_write(writer->path, errno);
    VECTOR_FREE(writer->queue);
    VECTOR_FREE(writer->compressed);
    skim_restart(&writer->skim);
    free(writer->path);
    free(writer);
}
