/* A JDK is 170 MB, and copying it would be most of a short run. So a file's copy may be borrowed
 * from the store, until something would change it; then it is swapped for a copy of our own. */
#include "engine/memory/pagemap.h"
#include "engine/memory/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static void replace_fd(MappedFile *file, int fd)
{
    must(dup3(fd, file->fd, O_CLOEXEC), "hold a copy of a mapped file");
    close(fd);
}

bool file_borrow(Memory *memory, MappedFile *file, StoreKey key)
{
    memory_mark_mapped_files(memory);
    int fd = file->is_mapped || file->borrowed ? -1 : store_open(key, STORED_COPY);
    if (fd < 0)
        return false;
    struct stat status;
    void *view = fstat(fd, &status) == 0 && (uint64_t)status.st_size == file->size
                     ? mmap(NULL, file->size, PROT_READ, MAP_SHARED, fd, 0)
                     : MAP_FAILED;
    if (view == MAP_FAILED) {
        close(fd);
        return false;
    }
    replace_fd(file, fd);
    file->borrowed = view;
    return true;
}

typedef VECTOR(SavedPart) Pages;

static Pages take_private_pages(Space *space, const Region *region)
{
    Pages private_pages = {0};
    Tracee *tracee = space_tracee(space);
    uint64_t size = space->memory->page_size;
    tracee_call(tracee, CALL(SYS_mprotect, region->start, region->end - region->start, PROT_READ));
    int pagemap = pagemap_open(space);
    for (uint64_t page = region->start, entry; page < region->end; page += size) {
        pagemap_read(pagemap, page / size, &entry, 1);
        if (page_is_private(entry)) {
            VECTOR_PUSH(private_pages, (SavedPart){{page, page + size}, allocate_zeroed(size)});
            tracee_read(tracee, page, VECTOR_LAST(private_pages).bytes, size);
        }
    }
    close(pagemap);
    return private_pages;
}

/* The pages that the program has written are its own, and must stay so. */
static void map_again(Space *space, const Region *region)
{
    Tracee *tracee = space_tracee(space);
    uint64_t size = region->end - region->start;
    watch_release(space, (Range){region->start, region->end});
    Region writable = *region;
    Pages private_pages = {0};
    if (!(region->flags & MAPPING_SHARED)) {
        writable.protection |= PROT_READ | PROT_WRITE;
        private_pages = take_private_pages(space, region);
    }
    long result = space_map_really(space, &writable);
    if (result < 0 && !tracee->gone)
        fail("cannot map %s again: %s", region->file->name, strerror((int)-result));
    VECTOR_EACH (page, private_pages) {
        tracee_write(tracee, page->range.start, page->bytes, space->memory->page_size);
        free(page->bytes);
    }
    VECTOR_FREE(private_pages);
    if (region->flags & MAPPING_NOT_INHERITED)
        tracee_call(tracee, CALL(SYS_madvise, region->start, size, MADV_DONTFORK));
    tracee_call(tracee,
                CALL(SYS_mprotect, region->start, size, real_protection(region->protection)));
}

void file_stop_borrowing(Memory *memory, MappedFile *file)
{
    if (!file->borrowed)
        return;
    munmap((void *)file->borrowed, file->size);
    file->borrowed = NULL;
    int own = (int)must(file_create(file->name, file->size), "hold a copy of a mapped file");
    must(copy_file_data(own, file->fd, file->size), "hold a copy of a mapped file");
    replace_fd(file, own);
    VECTOR_EACH (space, memory->spaces)
        VECTOR_EACH (region, (*space)->regions)
            if (region->file == file && !space_tracee(*space)->gone)
                map_again(*space, region);
}
