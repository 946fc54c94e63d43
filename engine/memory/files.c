/* Our copies of mapped files, and the memory behind shared mappings: one memfd each. */
#include "engine/memory/watch.h"

#include <errno.h>
#include <unistd.h>

static size_t file_index(const Memory *memory, uint64_t id)
{
    size_t index;
    VECTOR_SEARCH(index, memory->files, file, (*file)->id < id);
    return index;
}

MappedFile *memory_file(const Memory *memory, uint64_t id)
{
    size_t index = file_index(memory, id);
    bool found = index < memory->files.count && memory->files.items[index]->id == id;
    return found ? memory->files.items[index] : NULL;
}

int file_create(const char *name, uint64_t size)
{
    enum { MEMFD_NAME_MAX = 249 };
    size_t length = strlen(name);
    int fd = (int)must(memfd_create(name + length - smaller(length, MEMFD_NAME_MAX), MFD_CLOEXEC),
                       "hold a copy of a mapped file");
    if (ftruncate(fd, (off_t)size) == 0)
        return fd;
    close(fd);
    return -1;
}

long memory_add_file(Memory *memory, uint64_t id, uint64_t size, const char *name)
{
    if (!id || memory_file(memory, id))
        return -EINVAL;
    int fd = file_create(name, size);
    if (fd < 0)
        return -ENOMEM;
    MappedFile *file = allocate_zeroed(sizeof *file);
    *file = (MappedFile){.id = id, .fd = fd, .size = size, .name = format_text("%s", name)};
    VECTOR_INSERT(memory->files, file_index(memory, id), file);
    return 0;
}

void memory_share_file(Memory *memory, MappedFile *file)
{
    file->other_users++;
    VECTOR_INSERT(memory->files, file_index(memory, file->id), file);
}

void file_keep_original(MappedFile *file)
{
    if (!file->other_users || file->original || file->has_writable_view)
        return;
    SavedMemory saved = saved_take(file->fd, NULL, file->size);
    file->original = duplicate(&saved, sizeof saved);
}

long file_resize(MappedFile *file, uint64_t size)
{
    if (ftruncate(file->fd, (off_t)size) < 0)
        return -errno;
    file->truncations += size < file->size;
    file->size = size;
    return 0;
}

void memory_mark_mapped_files(Memory *memory)
{
    VECTOR_EACH (file, memory->files)
        (*file)->is_mapped = false;
    VECTOR_EACH (space, memory->spaces)
        VECTOR_EACH (region, (*space)->regions)
            if (region->file)
                region->file->is_mapped = true;
}

long memory_write_file(Memory *memory, MappedFile *file, uint64_t offset, const void *bytes,
                       size_t size)
{
    if (offset > file->size || size > file->size - offset)
        return -EINVAL;
    file_stop_borrowing(memory, file);
    file_keep_original(file);
    watch_file_changed(memory, file, (Range){offset, offset + size});
    must(pwrite(file->fd, bytes, size, (off_t)offset) == (ssize_t)size ? 0 : -1,
         "hold a copy of a mapped file");
    return 0;
}

long memory_resize_file(Memory *memory, MappedFile *file, uint64_t size)
{
    Range changed = {smaller(size, file->size), larger(size, file->size)};
    file_stop_borrowing(memory, file);
    file_keep_original(file);
    long result = file_resize(file, size);
    if (result == 0)
        watch_file_changed(memory, file, changed);
    return result;
}

void memory_drop_file(Memory *memory, MappedFile *file)
{
    VECTOR_REMOVE_VALUE(memory->files, file);
    if (file->other_users--)
        return;
    if (file->original)
        saved_free(file->original);
    free(file->original);
    if (file->borrowed)
        munmap((void *)file->borrowed, file->size);
    close(file->fd);
    free(file->name);
    free(file);
}
