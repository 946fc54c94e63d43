/* Keeping a copy and its original alike.
 *
 * The program's own write and truncate calls are pulled into the copy at once. Its stores to a
 * shared mapping are pushed to the original before it reads or syncs the file, when it unmaps it,
 * and now and then. An outside process's changes are never seen, which is what makes replay exact.
 * A push merges with them byte by byte, against a baseline; if both changed the same byte, the
 * original is left alone from then on, and the user is told. */
#include "engine/kernel/model.h"

#include <fcntl.h>
#include <unistd.h>

enum { CHUNK = 64 << 10, PUSH_COST_RATIO = 30 };

static const uint8_t zeros[CHUNK];

static void read_or_zero(int fd, uint8_t *bytes, size_t size, uint64_t offset)
{
    size_t got = (size_t)must(pread(fd, bytes, size, (off_t)offset), "read a mapped file");
    memset(bytes + got, 0, size - got);
}

static void read_original(const Origin *origin, uint8_t *bytes, size_t size, uint64_t offset)
{
    if (origin->attached)
        memcpy(bytes, origin->attached + offset, size);
    else
        read_or_zero(origin->fd, bytes, size, offset);
}

/* Seeking on the program's own descriptor would move it, so this needs one of ours. */
static bool copy_in_directly(Kernel *kernel, Origin *origin)
{
    char *path = format_text("/proc/self/fd/%d", origin->fd);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    if (fd < 0)
        return false;
    MappedFile *copy = origin->copy;
    Range data;
    bool is_borrowed = origin_borrow_copy(kernel, origin, fd);
    if (!is_borrowed)
        must(copy_file_data(copy->fd, fd, copy->size), "copy a mapped file");
    for (uint64_t from = 0; !is_borrowed && next_data(copy->fd, &from, copy->size, &data);)
        writer_append_file(kernel->trace,
                           (FileSpan){copy->id, copy->fd, data.start, data.end - data.start, NULL});
    close(fd);
    origin->being_stored = true;
    return true;
}

void origin_copy_in(Kernel *kernel, Origin *origin)
{
    if (origin->attached || !copy_in_directly(kernel, origin))
        origin_pull(kernel, origin, WHOLE_FILE);
}

void origin_finish_storing(Kernel *kernel, Origin *origin)
{
    if (origin->being_stored)
        writer_drain(kernel->trace);
    origin->being_stored = false;
}

void origin_keep_baseline(Kernel *kernel, Origin *origin)
{
    origin_finish_storing(kernel, origin);
    origin->baseline =
        (int)must(memfd_create("baseline", MFD_CLOEXEC), "hold a copy of a mapped file");
    must(ftruncate(origin->baseline, (off_t)origin->copy->size), "hold a copy of a mapped file");
    must(copy_file_data(origin->baseline, origin->copy->fd, origin->copy->size),
         "hold a copy of a mapped file");
}

static void pull_size(Kernel *kernel, Origin *origin, Range *grown)
{
    struct stat status;
    *grown = (Range){0, 0};
    if (origin->fd < 0 || fstat(origin->fd, &status) < 0 ||
        (uint64_t)status.st_size == origin->copy->size)
        return;
    *grown = (Range){origin->copy->size, (uint64_t)status.st_size};
    origin_finish_storing(kernel, origin);
    emit(kernel, &(Record){.kind = RECORD_FILE_SIZE, .file = {origin->copy->id, grown->end}});
    if (origin->baseline >= 0)
        must(ftruncate(origin->baseline, status.st_size), "hold a copy of a mapped file");
}

static void pull_range(Kernel *kernel, Origin *origin, Range range)
{
    static uint8_t original[CHUNK], copy[CHUNK];
    uint64_t end = smaller(range.end, origin->copy->size);
    for (uint64_t at = range.start; at < end; at += CHUNK) {
        size_t size = smaller(CHUNK, end - at);
        read_original(origin, original, size, at);
        read_or_zero(origin->copy->fd, copy, size, at);
        bool differs = memcmp(original, copy, size) != 0;
        if (differs) {
            origin_finish_storing(kernel, origin);
            emit(kernel, &(Record){.kind = RECORD_FILE_DATA,
                                   .file = {origin->copy->id, at},
                                   .data = original,
                                   .size = size});
        }
        if (origin->baseline >= 0 &&
            (differs || size < CHUNK || memcmp(original, zeros, size) != 0))
            must(pwrite(origin->baseline, original, size, (off_t)at),
                 "hold a copy of a mapped file");
    }
}

void origin_pull(Kernel *kernel, Origin *origin, Range range)
{
    Range grown;
    pull_size(kernel, origin, &grown);
    pull_range(kernel, origin, grown);
    pull_range(kernel, origin, range);
}

void origins_pull_sizes(Kernel *kernel)
{
    VECTOR_EACH (origin, kernel->origins)
        origin_pull(kernel, origin, (Range){0, 0});
}

static bool write_original(const Origin *origin, const uint8_t *bytes, size_t size, uint64_t offset)
{
    if (origin->attached)
        memcpy(origin->attached + offset, bytes, size);
    return origin->attached || pwrite(origin->fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

/* Returns why the chunk cannot be pushed, or null. */
static const char *push_chunk(const Origin *origin, uint64_t at, size_t size, bool for_real)
{
    static uint8_t ours[CHUNK], agreed[CHUNK], theirs[CHUNK];
    read_or_zero(origin->copy->fd, ours, size, at);
    read_or_zero(origin->baseline, agreed, size, at);
    if (memcmp(ours, agreed, size) == 0)
        return NULL;
    read_original(origin, theirs, size, at);
    bool is_shared = memcmp(theirs, agreed, size) != 0;
    for (size_t i = 0; is_shared && i < size; i++) {
        if (ours[i] != agreed[i] && theirs[i] != agreed[i])
            return "a process outside the recording has changed the same bytes";
        theirs[i] = ours[i] != agreed[i] ? ours[i] : theirs[i];
    }
    if (for_real && (!write_original(origin, is_shared ? theirs : ours, size, at) ||
                     pwrite(origin->baseline, ours, size, (off_t)at) < 0))
        return strerror(errno);
    return NULL;
}

static const char *push_range(const Origin *origin, Range range, bool for_real)
{
    const char *obstacle = NULL;
    Range data;
    for (uint64_t from = range.start;
         !obstacle &&
         next_data(origin->copy->fd, &from, smaller(range.end, origin->copy->size), &data);)
        for (uint64_t at = data.start; !obstacle && at < data.end; at += CHUNK)
            obstacle = push_chunk(origin, at, smaller(CHUNK, data.end - at), for_real);
    return obstacle;
}

/* An outside process that holds a write lock may be half way through an update. */
static void wait_for_outside_lock(const Kernel *kernel, const Origin *origin)
{
    enum { PATIENCE_MILLISECONDS = 200 };
    for (int waited = 0; origin->fd >= 0 && waited < PATIENCE_MILLISECONDS; waited++) {
        struct flock lock = {.l_type = F_RDLCK, .l_whence = SEEK_SET};
        if (fcntl(origin->fd, F_GETLK, &lock) < 0 || lock.l_type == F_UNLCK || lock.l_pid <= 0 ||
            virtual_pid(kernel, lock.l_pid) >= kernel->first_id)
            return;
        usleep(1000);
    }
}

void origin_push(Kernel *kernel, Origin *origin, Range range)
{
    if (origin->baseline < 0 || origin->cut_off)
        return;
    wait_for_outside_lock(kernel, origin);
    const char *obstacle = push_range(origin, range, false); /* all or nothing */
    if (!obstacle)
        obstacle = push_range(origin, range, true);
    origin->cut_off = obstacle != NULL;
    if (obstacle)
        notice("the program's changes to its shared mapping of %s are no longer written back: %s",
               origin->copy->name, obstacle);
}

void origins_push(Kernel *kernel, bool if_cheap)
{
    VECTOR_EACH (origin, kernel->origins) {
        uint64_t start = origin->baseline >= 0 ? wall_now() : 0;
        if (!start || (if_cheap && start < origin->next_push))
            continue;
        origin_push(kernel, origin, WHOLE_FILE);
        origin->next_push = start + (wall_now() - start) * PUSH_COST_RATIO;
    }
}
