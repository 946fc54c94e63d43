/* mmap and its family. We choose every address, so the layout owes nothing to the real kernel. */
#include "engine/kernel/handlers.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum { PROTECTIONS = PROT_READ | PROT_WRITE | PROT_EXEC, LOWEST_ADDRESS = 1 << 16 };

long emit_mapping(Kernel *kernel, const Task *task, const Region *region)
{
    return emit(kernel, &(Record){.kind = RECORD_MAP,
                                  .thread = (uint64_t)task->id,
                                  .memory = {region->start, region->end - region->start,
                                             (uint64_t)region->protection, region->flags,
                                             region->file ? region->file->id : 0, region->offset}});
}

static uint64_t whole_pages(const Call *call, uint64_t size)
{
    return align_up(smaller(size, (uint64_t)INT64_MAX), call->space->memory->page_size);
}

/* From the first two arguments; false if the address is not at the start of a page. */
static bool given_range(const Call *call, Range *range)
{
    *range = (Range){call->argument[0],
                     saturating_add(call->argument[0], whole_pages(call, call->argument[1]))};
    return range->start % call->space->memory->page_size == 0;
}

static bool holds_file(const Space *space, Range range)
{
    EACH_REGION (region, space, range)
        if (region->file)
            return true;
    return false;
}

static long emit_range(const Call *call, RecordKind kind, Range range, uint64_t detail)
{
    return emit(call->kernel, &(Record){.kind = kind,
                                        .thread = (uint64_t)call->task->id,
                                        .memory = {range.start, range.end - range.start, detail}});
}

long unmap_range(const Call *call, Range range)
{
    bool had_file = holds_file(call->space, range);
    long result = range.start < range.end ? emit_range(call, RECORD_UNMAP, range, 0) : 0;
    if (had_file)
        origins_review(call->kernel);
    return result;
}

static long check_file(int fd, Region *region)
{
    int flags = fcntl(fd, F_GETFL);
    struct statvfs mount;
    if (flags & O_PATH)
        return -EBADF;
    if (region->flags & MAPPING_SHARED && (flags & O_ACCMODE) != O_RDWR)
        region->flags |= MAPPING_NEVER_WRITABLE;
    if ((flags & O_ACCMODE) == O_WRONLY ||
        (region->flags & MAPPING_NEVER_WRITABLE && region->protection & PROT_WRITE))
        return -EACCES;
    if (region->protection & PROT_EXEC && fstatvfs(fd, &mount) == 0 && mount.f_flag & ST_NOEXEC)
        return -EPERM;
    int seals = fcntl(fd, F_GET_SEALS);
    if (region->flags & MAPPING_SHARED && seals > 0 && seals & (F_SEAL_WRITE | F_SEAL_FUTURE_WRITE))
        region->flags |= MAPPING_NEVER_WRITABLE;
    return region->flags & MAPPING_NEVER_WRITABLE && region->protection & PROT_WRITE ? -EPERM : 0;
}

/* Leaves region->file null for /dev/zero. */
static long find_file(Call *call, Region *region)
{
    int fd = tracee_borrow_fd(call->tracee, (int)call->argument[4]);
    if (fd < 0)
        return fd;
    struct stat status;
    must(fstat(fd, &status), "examine a mapped file");
    long result = check_file(fd, region);
    if (result == 0 && S_ISREG(status.st_mode)) {
        bool writable =
            (region->flags & (MAPPING_SHARED | MAPPING_NEVER_WRITABLE)) == MAPPING_SHARED;
        region->file = origin_of_file(call->kernel, fd, writable);
        region->offset = call->argument[5];
        return 0;
    }
    close(fd);
    if (result == 0 && S_ISCHR(status.st_mode) && status.st_rdev != makedev(1, 5))
        return call_unsupported(call, "of device", status.st_rdev, -ENODEV);
    return result == 0 && !S_ISCHR(status.st_mode) ? -ENODEV : result;
}

static long choose_address(const Call *call, uint64_t size, uint64_t *start)
{
    uint64_t flags = call->argument[3];
    Range hinted = {whole_pages(call, call->argument[0]),
                    whole_pages(call, call->argument[0]) + size};
    *start = hinted.start;
    if (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) {
        if (call->argument[0] % call->space->memory->page_size)
            return -EINVAL;
        if (!range_is_usable(call->space, hinted))
            return -ENOMEM;
        return flags & MAP_FIXED_NOREPLACE && !range_is_free(call->space, hinted) ? -EEXIST : 0;
    }
    if (hinted.start < LOWEST_ADDRESS || !range_is_free(call->space, hinted))
        *start = flags & ARCH_MAP_LOW
                     ? regions_find_room_in(call->space, size, (Range){GIB, 2 * GIB})
                     : regions_find_room(call->space, size);
    return *start ? 0 : -ENOMEM;
}

long do_mmap(Call *call)
{
    uint64_t size = whole_pages(call, call->argument[1]);
    uint64_t flags = call->argument[3];
    uint64_t type = flags & MAP_TYPE;
    if (!size || call->argument[5] % call->space->memory->page_size || type < MAP_SHARED ||
        type > MAP_SHARED_VALIDATE)
        return -EINVAL;
    if (flags & MAP_HUGETLB) /* as with an empty pool, which a replaying machine may have */
        return -ENOMEM;
    Region region = {.protection = (int)call->argument[2] & PROTECTIONS,
                     .flags = (type == MAP_PRIVATE ? 0 : MAPPING_SHARED) |
                              (flags & MAP_NORESERVE ? MAPPING_UNRESERVED : 0)};
    long result = choose_address(call, size, &region.start);
    region.end = region.start + size;
    if (result == 0 && !(flags & MAP_ANONYMOUS))
        result = find_file(call, &region);
    if (result < 0)
        return result;
    if (!region.file && region.flags & MAPPING_SHARED &&
        !(region.file = origin_of_nothing(call->kernel, size)))
        return -ENOMEM;
    bool replaces_file = holds_file(call->space, (Range){region.start, region.end});
    result = emit_mapping(call->kernel, call->task, &region);
    if (replaces_file || result < 0)
        origins_review(call->kernel);
    return result < 0 ? result : (long)region.start;
}

long do_munmap(Call *call)
{
    Range range;
    if (!given_range(call, &range) || range.start == range.end || range.end > ARCH_USER_LIMIT)
        return -EINVAL;
    long result = unmap_range(call, (Range){range.start, smaller(range.end, ARCH_WINDOW)});
    return result < 0 ? result
                      : unmap_range(call, (Range){larger(range.start, ARCH_WINDOW + WINDOW_SIZE),
                                                  range.end});
}

long do_mprotect(Call *call)
{
    Range range;
    int protection = (int)call->argument[2];
    if (!given_range(call, &range) || protection & ~(PROTECTIONS | PROT_GROWSDOWN))
        return -EINVAL;
    if (protection & PROT_GROWSDOWN && range.start >= call->group->stack_bottom)
        range.start = call->group->stack_bottom;
    /* Like the kernel, we get as far as the first hole. */
    Range mapped = {range.start, regions_allow_until(call->space, range, 0)};
    long result = mapped.start < mapped.end ? emit_range(call, RECORD_PROTECT, mapped,
                                                         (uint64_t)(protection & PROTECTIONS))
                                            : 0;
    return result == 0 && mapped.end < range.end ? -ENOMEM : result;
}

static long remap_destination(const Call *call, Range from, uint64_t size, Range *to)
{
    uint64_t flags = call->argument[3];
    *to = (Range){from.start, from.start + size};
    if (flags & MREMAP_FIXED) {
        *to = (Range){call->argument[4], call->argument[4] + size};
        return range_is_usable(call->space, *to) && (to->end <= from.start || to->start >= from.end)
                   ? 0
                   : -EINVAL;
    }
    if (from.start < from.end &&
        (to->end <= from.end || range_is_free(call->space, (Range){from.end, to->end})))
        return 0;
    uint64_t start = flags & MREMAP_MAYMOVE ? regions_find_room(call->space, size) : 0;
    *to = (Range){start, start + size};
    return start ? 0 : -ENOMEM;
}

long do_mremap(Call *call)
{
    Range from, to;
    uint64_t size = whole_pages(call, call->argument[2]);
    uint64_t flags = (uint32_t)call->argument[3];
    if (!given_range(call, &from) || !size || flags == MREMAP_FIXED ||
        flags & ~(uint64_t)(MREMAP_MAYMOVE | MREMAP_FIXED))
        return -EINVAL;
    const Region *found = region_at(call->space, from.start);
    Range kept = {from.start, smaller(from.end, from.start + size)};
    if (!found || found->end < kept.end)
        return -EFAULT;
    Region source = region_clipped(found, (Range){from.start, found->end});
    long result = remap_destination(call, from, size, &to);
    if (result == 0 && from.start == from.end) { /* a second view of shared memory */
        source.start = to.start;
        source.end = to.end;
        result = source.flags & MAPPING_SHARED ? emit_mapping(call->kernel, call->task, &source)
                                               : -EINVAL;
    } else if (result == 0) {
        result = emit(call->kernel,
                      &(Record){.kind = RECORD_REMAP,
                                .thread = (uint64_t)call->task->id,
                                .remap = {kept.start, kept.end - kept.start, to.start, size}});
    }
    if (result == 0)
        result = unmap_range(call, (Range){kept.end, from.end});
    return result < 0 ? result : (long)to.start;
}

long do_madvise(Call *call)
{
    static const int hints[] = {
        MADV_NORMAL,      MADV_RANDOM, MADV_SEQUENTIAL, MADV_WILLNEED,      MADV_MERGEABLE,
        MADV_UNMERGEABLE, MADV_COLD,   MADV_PAGEOUT,    MADV_POPULATE_READ, MADV_POPULATE_WRITE};
    Range range;
    int advice = (int)call->argument[2];
    if (!given_range(call, &range))
        return -EINVAL;
    bool is_hint = false;
    for (size_t i = 0; i < COUNT_OF(hints); i++)
        is_hint |= hints[i] == advice;
    if (is_hint)
        return regions_allow_until(call->space, range, 0) == range.end ? 0 : -ENOMEM;
    if (range.start == range.end) /* a probe for support */
        return advice >= 0 && advice <= MADV_POPULATE_WRITE ? 0 : -EINVAL;
    EACH_REGION (region, call->space, range) {
        const Origin *origin = advice == MADV_REMOVE && region->file
                                   ? origin_by_copy(call->kernel, region->file)
                                   : NULL;
        if (origin && origin->baseline >= 0)
            return -EOPNOTSUPP;
    }
    /* MADV_FREE leaves it to the kernel when the pages go. */
    return emit_range(call, RECORD_ADVISE, range,
                      (uint64_t)(advice == MADV_FREE ? MADV_DONTNEED : advice));
}

long do_msync(Call *call)
{
    Range range;
    if (!given_range(call, &range) ||
        call->argument[2] & ~(uint64_t)(MS_ASYNC | MS_SYNC | MS_INVALIDATE))
        return -EINVAL;
    EACH_REGION (region, call->space, range) {
        Origin *origin =
            region->flags & MAPPING_SHARED ? origin_by_copy(call->kernel, region->file) : NULL;
        Region part = region_clipped(region, range);
        if (origin)
            origin_push(call->kernel, origin,
                        (Range){part.offset, region_offset_of(&part, part.end)});
        if (origin && origin->fd >= 0 && call->argument[2] & MS_SYNC && fdatasync(origin->fd) < 0)
            return -errno;
    }
    return regions_allow_until(call->space, range, 0) == range.end ? 0 : -ENOMEM;
}

long do_mincore(Call *call)
{
    Range range;
    if (!given_range(call, &range))
        return -EINVAL;
    if (regions_allow_until(call->space, range, 0) != range.end)
        return -ENOMEM;
    return pass_with_output(call, 2, (range.end - range.start) / call->space->memory->page_size);
}

long do_brk(Call *call)
{
    Group *group = call->group;
    uint64_t wanted = call->argument[0];
    uint64_t mapped = whole_pages(call, group->heap_end);
    uint64_t needed = whole_pages(call, wanted);
    Region more = {mapped, needed, PROT_READ | PROT_WRITE, 0, NULL, 0};
    bool granted = wanted >= group->heap_start;
    if (granted && needed > mapped)
        granted = range_is_free(call->space, (Range){mapped, needed}) &&
                  emit_mapping(call->kernel, call->task, &more) == 0;
    else if (granted)
        granted = unmap_range(call, (Range){needed, mapped}) == 0;
    if (granted)
        group->heap_end = wanted;
    return (long)group->heap_end;
}
