/* The recorder only encodes. Finished frames queue for a thread that compresses and writes them;
 * it reads mapped files by itself, so that storing a JDK does not hold up the program. */
#include "trace/writer.h"

#include "trace/frame.h"

#include <errno.h>
#include <lz4frame.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#define FRAME_TARGET_SIZE MIB
#define MAX_QUEUED_BYTES (32 * MIB)

typedef struct {
    uint64_t events_before;
    Bytes records; /* empty for a part of a file */
    uint64_t file_id;
    int file_fd;
    uint64_t file_offset;
    uint64_t file_size;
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
    Bytes frame;
    Bytes file_record;
    uint8_t file_part[RECORD_MAX_DATA];
};

static bool write_frame(TraceWriter *writer, FrameKind kind, uint64_t events, const Bytes *plain)
{
    LZ4F_preferences_t preferences = {
        .frameInfo = {.blockSizeID = LZ4F_max4MB,
                      .contentChecksumFlag = LZ4F_contentChecksumEnabled}};
    size_t bound = LZ4F_compressFrameBound(plain->count, &preferences);
    VECTOR_SPLICE(writer->frame, 0, writer->frame.count, sizeof(FrameHead) + bound);
    size_t stored = LZ4F_compressFrame(writer->frame.items + sizeof(FrameHead), bound, plain->items,
                                       plain->count, &preferences);
    if (LZ4F_isError(stored)) {
        errno = ENOMEM;
        return false;
    }
    FrameHead head = {htole64(events), htole32(kind), htole32((uint32_t)stored),
                      htole32((uint32_t)plain->count), 0};
    head.checksum = frame_head_checksum(&head, writer->offset);
    memcpy(writer->frame.items, &head, sizeof head);
    writer->offset += sizeof head + stored;
    return write_fully(writer->fd, writer->frame.items, sizeof head + stored);
}

static bool write_job(TraceWriter *writer, const Job *job)
{
    if (job->records.count)
        return write_frame(writer, FRAME_RECORDS, job->events_before, &job->records);
    for (uint64_t done = 0; done < job->file_size; done += RECORD_MAX_DATA) {
        uint64_t offset = job->file_offset + done;
        ssize_t size = pread(job->file_fd, writer->file_part,
                             smaller(RECORD_MAX_DATA, job->file_size - done), (off_t)offset);
        if (size < 0)
            return false;
        writer->file_record.count = 0;
        record_encode(&(Record){.kind = RECORD_FILE_DATA,
                                .file = {job->file_id, offset},
                                .data = writer->file_part,
                                .size = (size_t)size},
                      &writer->file_record);
        if (!write_frame(writer, FRAME_FILE_DATA, job->events_before, &writer->file_record))
            return false;
    }
    return true;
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

void writer_append_file(TraceWriter *writer, uint64_t id, int fd, uint64_t offset, uint64_t size)
{
    writer_flush(writer);
    hand_over(writer,
              &(Job){.events_before = writer->events,
                     .file_id = id,
                     .file_fd = fd,
                     .file_offset = offset,
                     .file_size = size},
              false);
}

void writer_flush(TraceWriter *writer)
{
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
    VECTOR_FREE(writer->frame);
    VECTOR_FREE(writer->file_record);
    free(writer->path);
    free(writer);
}
