/* Each operation changes the real address space, then the model, and tells the watch of any code
 * that it affects. Nothing of the program's is really executable. */
#include "engine/memory/watch.h"

#include <errno.h>

Space *space_create(Memory *memory, const CpuModel *cpu)
{
    Space *space = allocate_zeroed(sizeof *space);
    space->memory = memory;
    space->window = window_create(cpu);
    space->cache = cache_create(space->window, watch_code_source(space));
    VECTOR_PUSH(memory->spaces, space);
    return space;
}

Space *space_copy(const Space *space, Memory *memory)
{
    Space *copy = duplicate(space, sizeof *space);
    copy->memory = memory;
    copy->window->other_users++;
    copy->cache = cache_copy(space->cache, copy);
    copy->tracees.count = 0;
    VECTOR_DETACH(copy->tracees);
    VECTOR_DETACH(copy->regions);
    VECTOR_DETACH(copy->watched);
    VECTOR_PUSH(memory->spaces, copy);
    return copy;
}

void space_join(Space *space, Tracee *tracee)
{
    VECTOR_PUSH(space->tracees, tracee);
}

void space_leave(Space *space, Tracee *tracee)
{
    watch_close_pages(space->memory);
    VECTOR_REMOVE_VALUE(space->tracees, tracee);
    if (space->tracees.count)
        return;
    VECTOR_REMOVE_VALUE(space->memory->spaces, space);
    cache_destroy(space->cache);
    window_release(space->window);
    VECTOR_FREE(space->regions);
    VECTOR_FREE(space->watched);
    VECTOR_FREE(space->tracees);
    free(space);
}

Tracee *space_tracee(const Space *space)
{
    VECTOR_EACH (tracee, space->tracees)
        if (!(*tracee)->gone && !(*tracee)->fresh_from_exec)
            return *tracee;
    return space->tracees.items[0];
}

/* Code that was translated from the file can now change behind the cache's back. */
static void note_views(Space *space, Range range)
{
    EACH_REGION (region, space, range)
        if (region_is_writable_view(region)) {
            file_keep_original(region->file);
            region->file->has_writable_view = true;
            watch_view_changed(space, region, range);
        }
}

void space_inherit(Space *child, Space *parent)
{
    VECTOR_EACH (region, parent->regions)
        if (!(region->flags & MAPPING_NOT_INHERITED))
            VECTOR_PUSH(child->regions, *region);
    child->auxv = parent->auxv;
    watch_undo_in_child(child, parent);
    note_views(child, (Range){0, ARCH_USER_LIMIT});
}

/* The tracer must be able to read code, and whatever the kernel writes. */
int real_protection(int protection)
{
    return (protection & PROT_WRITE) | (protection ? PROT_READ : 0);
}

long space_map_really(Space *space, const Region *region)
{
    Tracee *tracee = space_tracee(space);
    long fd = region->file ? tracee_lend_fd(tracee, region->file->fd, true) : -1;
    if (fd == -EMFILE) { /* mmap needs no descriptor of the program's */
        struct rlimit limit = tracee_lift_file_limit(tracee);
        fd = tracee_lend_fd(tracee, region->file->fd, true);
        tracee_restore_file_limit(tracee, limit);
    }
    if (region->file && fd < 0)
        return fd;
    int flags = MAP_FIXED | (region->flags & MAPPING_SHARED ? MAP_SHARED : MAP_PRIVATE) |
                (region->flags & MAPPING_UNRESERVED ? MAP_NORESERVE : 0) |
                (region->file ? 0 : MAP_ANONYMOUS);
    long result =
        tracee_call(tracee, CALL(SYS_mmap, region->start, region->end - region->start,
                                 real_protection(region->protection), flags, fd, region->offset));
    if (region->file) {
        tracee_queue(tracee, CALL(SYS_close, fd));
        if (space->tracees.count > 1) /* another process might make the queued call */
            tracee_flush(tracee);
    }
    return is_error(result) ? result : 0;
}

long space_map(Space *space, Region region)
{
    Range range = {region.start, region.end};
    if (!range_is_usable(space, range))
        return -ENOMEM;
    if (region.flags & MAPPING_SHARED && !region.file)
        return -EINVAL;
    if ((region.flags & (MAPPING_SHARED | MAPPING_NEVER_WRITABLE)) == MAPPING_SHARED)
        file_stop_borrowing(space->memory, region.file);
    watch_close_pages(space->memory);
    long result = space_map_really(space, &region);
    if (result < 0)
        return result;
    watch_discard(space, range);
    regions_insert(space, region);
    if (region.file && region.protection & PROT_EXEC && region.protection & PROT_WRITE)
        region.file->code_may_differ = true;
    note_views(space, range);
    return 0;
}

long space_unmap(Space *space, Range range)
{
    if (!range_is_usable(space, range))
        return -EINVAL;
    watch_close_pages(space->memory);
    long result =
        tracee_call(space_tracee(space), CALL(SYS_munmap, range.start, range.end - range.start));
    if (result < 0)
        return result;
    watch_discard(space, range);
    regions_remove(space, range);
    return 0;
}

static bool is_all_mapped(const Space *space, Range range)
{
    return range_is_usable(space, range) && regions_allow_until(space, range, 0) == range.end;
}

long space_protect(Space *space, Range range, int protection)
{
    if (!is_all_mapped(space, range))
        return -ENOMEM;
    bool changes = false;
    EACH_REGION (region, space, range) {
        if (protection & PROT_WRITE && region->flags & MAPPING_NEVER_WRITABLE)
            return -EACCES;
        changes |= region->protection != protection;
        if (region->file && protection & PROT_EXEC && region->protection != protection)
            region->file->code_may_differ = true;
    }
    if (!changes)
        return 0;
    watch_release(space, range);
    long result =
        tracee_call(space_tracee(space), CALL(SYS_mprotect, range.start, range.end - range.start,
                                              real_protection(protection)));
    if (result < 0)
        return result;
    regions_change(space, range, protection, 0, 0);
    note_views(space, range);
    return 0;
}

/* mremap takes one of the kernel's mappings at a time, and one region may be several. */
static long move_pages(Space *space, uint64_t from, uint64_t to, uint64_t size)
{
    long result = tracee_call(
        space_tracee(space), CALL(SYS_mremap, from, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, to));
    uint64_t half = align_down(size / 2, space->memory->page_size);
    if (result != -EFAULT || !half)
        return is_error(result) ? result : 0;
    result = move_pages(space, from, to, half);
    return result < 0 ? result : move_pages(space, from + half, to + half, size - half);
}

/* Moves part of one region, or grows it in place; `to` is no smaller than `from`. */
long space_remap(Space *space, Range from, Range to)
{
    const Region *found = region_at(space, from.start);
    uint64_t size = from.end - from.start;
    if (!range_is_usable(space, from) || !found || found->end < from.end)
        return -EFAULT;
    if (!range_is_usable(space, to) || to.end - to.start < size ||
        (to.start != from.start && to.start < from.end && from.start < to.end))
        return -EINVAL;
    Region moved = region_clipped(found, from);
    moved.start = to.start;
    moved.end = to.end;
    long result = 0;
    if (to.end - to.start > size) /* first, because it is what can fail */
        result = space_map(space, region_clipped(&moved, (Range){to.start + size, to.end}));
    if (result < 0 || to.start == from.start)
        return result;
    watch_release(space, from);
    result = move_pages(space, from.start, to.start, size);
    if (result < 0 && !space_tracee(space)->gone)
        fail("cannot move the program's memory: %s", strerror((int)-result));
    watch_discard(space, to);
    regions_remove(space, from);
    regions_insert(space, moved);
    note_views(space, to);
    return 0;
}

long space_advise(Space *space, Range range, int advice)
{
    static const struct {
        int advice;
        unsigned sets, clears;
    } accepted[] = {{MADV_DONTNEED, 0, 0},
                    {MADV_REMOVE, 0, 0},
                    {MADV_DONTFORK, MAPPING_NOT_INHERITED, 0},
                    {MADV_DOFORK, 0, MAPPING_NOT_INHERITED},
                    {MADV_WIPEONFORK, MAPPING_WIPED_ON_FORK, 0},
                    {MADV_KEEPONFORK, 0, MAPPING_WIPED_ON_FORK},
                    {MADV_HUGEPAGE, 0, 0},
                    {MADV_NOHUGEPAGE, 0, 0},
                    {MADV_DONTDUMP, 0, 0},
                    {MADV_DODUMP, 0, 0}};
    size_t kind = 0;
    while (kind < COUNT_OF(accepted) && accepted[kind].advice != advice)
        kind++;
    if (kind == COUNT_OF(accepted))
        return -EINVAL;
    if (!is_all_mapped(space, range))
        return -ENOMEM;
    if (advice == MADV_DONTNEED || advice == MADV_REMOVE) {
        watch_release(space, range);
        EACH_REGION (region, space, range)
            if (advice == MADV_REMOVE && region->file)
                watch_view_changed(space, region, range);
    }
    long result = tracee_call(space_tracee(space),
                              CALL(SYS_madvise, range.start, range.end - range.start, advice));
    if (advice == MADV_HUGEPAGE || advice == MADV_NOHUGEPAGE)
        return 0; /* only a hint, which the replaying kernel may not know */
    if (result == 0 && accepted[kind].sets | accepted[kind].clears)
        regions_change(space, range, -1, accepted[kind].sets, accepted[kind].clears);
    return result;
}

static bool allows(const Space *space, uint64_t address, size_t size, int protection)
{
    return address + size >= address && regions_allow_until(space, (Range){address, address + size},
                                                            protection) == address + size;
}

bool space_read(const Space *space, uint64_t address, void *bytes, size_t size)
{
    return allows(space, address, size, 0) &&
           tracee_read(space_tracee(space), address, bytes, size) == size;
}

size_t space_read_some(const Space *space, uint64_t address, void *bytes, size_t size)
{
    uint64_t end = regions_allow_until(space, (Range){address, saturating_add(address, size)}, 0);
    return tracee_read(space_tracee(space), address, bytes, end - address);
}

bool space_write(Space *space, uint64_t address, const void *bytes, size_t size)
{
    if (!allows(space, address, size, PROT_WRITE))
        return false;
    watch_open_pages(space, (Range){address, address + size});
    return tracee_write(space_tracee(space), address, bytes, size) == size;
}
