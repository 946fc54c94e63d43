/* Only data is kept, and holes are punched again, so a sparse file stays sparse. */
#include "engine/memory/saved.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>

/* Well below what one read or write can move. */
#define LARGEST_PART (64 * MIB)

bool next_data(int fd, uint64_t *from, uint64_t end, Range *data)
{
    off_t start = *from < end ? lseek(fd, (off_t)*from, SEEK_DATA) : -1;
    if (start < 0 || (uint64_t)start >= end)
        return false;
    *data = (Range){(uint64_t)start, smaller((uint64_t)lseek(fd, start, SEEK_HOLE), end)};
    *from = data->end;
    return true;
}

int copy_file_data(int to, int from, uint64_t size)
{
    Range data;
    for (uint64_t at = 0; next_data(from, &at, size, &data);) {
        lseek(to, (off_t)data.start, SEEK_SET);
        ssize_t moved = 1;
        for (off_t offset = (off_t)data.start; moved > 0 && (uint64_t)offset < data.end;)
            moved = sendfile(to, from, &offset, data.end - (uint64_t)offset);
        if (moved < 0)
            return -1;
    }
    return 0;
}

SavedMemory saved_take(int fd, uint8_t *view, uint64_t size)
{
    SavedMemory saved = {.fd = fd, .view = view, .size = size};
    Range data;
    for (uint64_t from = 0; next_data(fd, &from, size, &data); from = data.end) {
        size_t length = smaller(data.end - data.start, LARGEST_PART);
        data.end = data.start + length;
        uint8_t *bytes = reallocate(NULL, length);
        must(pread(fd, bytes, length, (off_t)data.start) == (ssize_t)length ? 0 : -1,
             "save shared memory");
        VECTOR_PUSH(saved.parts, (SavedPart){data, bytes});
        saved.bytes_held += length;
    }
    return saved;
}

static void punch(const SavedMemory *saved, uint64_t start, uint64_t end)
{
    if (start < end)
        must(fallocate(saved->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)start,
                       (off_t)(end - start)),
             "restore shared memory");
}

void saved_restore(const SavedMemory *saved)
{
    uint64_t restored = 0;
    VECTOR_EACH (part, saved->parts) {
        punch(saved, restored, part->range.start);
        size_t length = part->range.end - part->range.start;
        if (saved->view) /* more than twice as fast */
            memcpy(saved->view + part->range.start, part->bytes, length);
        else if (pwrite(saved->fd, part->bytes, length, (off_t)part->range.start) !=
                 (ssize_t)length)
            must(-1, "restore shared memory");
        if (saved->view && part->range.start < WINDOW_CODE_END) /* only a window has a view */
            arch_publish_code(saved->view + part->range.start, length);
        restored = part->range.end;
    }
    punch(saved, restored, saved->size);
}

void saved_free(SavedMemory *saved)
{
    VECTOR_EACH (part, saved->parts)
        free(part->bytes);
    VECTOR_FREE(saved->parts);
}
