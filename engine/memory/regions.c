/* The sorted list of an address space's mappings, and the choice of addresses for new ones. */
#include "engine/memory/space.h"

#define LOWEST_CHOSEN_ADDRESS (64 * GIB) /* JVMs want what is below for compressed pointers */

size_t regions_from(const Space *space, uint64_t address)
{
    size_t index;
    VECTOR_SEARCH(index, space->regions, region, region->end <= address);
    return index;
}

const Region *region_at(const Space *space, uint64_t address)
{
    size_t index = regions_from(space, address);
    bool found = index < space->regions.count && space->regions.items[index].start <= address;
    return found ? &space->regions.items[index] : NULL;
}

const MappedFile *file_at(const Space *space, uint64_t address)
{
    const Region *region = region_at(space, address);
    return region ? region->file : NULL;
}

Region region_clipped(const Region *region, Range range)
{
    Region part = *region;
    part.start = larger(region->start, range.start);
    part.end = smaller(region->end, range.end);
    part.offset = region->file ? region_offset_of(region, part.start) : 0;
    return part;
}

/* Makes `address` a boundary; returns the index of the first region from there. */
static size_t split_at(Space *space, uint64_t address)
{
    size_t index = regions_from(space, address);
    if (index == space->regions.count || space->regions.items[index].start >= address)
        return index;
    VECTOR_INSERT(space->regions, index + 1,
                  region_clipped(&space->regions.items[index], (Range){address, UINT64_MAX}));
    space->regions.items[index].end = address;
    return index + 1;
}

/* Joins like neighbours among the regions from `first` to `last`, and those on either side. */
static void merge(Space *space, size_t first, size_t last)
{
    for (size_t i = smaller(last + 1, space->regions.count - 1); i > 0 && i >= first; i--) {
        Region *low = &space->regions.items[i - 1];
        const Region *high = low + 1;
        if (low->end == high->start && low->protection == high->protection &&
            low->flags == high->flags && low->file == high->file &&
            (!low->file || region_offset_of(low, low->end) == high->offset)) {
            low->end = high->end;
            VECTOR_REMOVE(space->regions, i);
        }
    }
}

void regions_remove(Space *space, Range range)
{
    size_t first = split_at(space, range.start);
    size_t end = split_at(space, range.end);
    VECTOR_SPLICE(space->regions, first, end - first, 0);
}

void regions_insert(Space *space, Region region)
{
    regions_remove(space, (Range){region.start, region.end});
    size_t index = regions_from(space, region.start);
    VECTOR_INSERT(space->regions, index, region);
    merge(space, index, index);
}

/* A negative `protection` leaves it as it is. */
void regions_change(Space *space, Range range, int protection, unsigned set, unsigned cleared)
{
    size_t first = split_at(space, range.start);
    size_t end = split_at(space, range.end);
    for (size_t i = first; i < end; i++) {
        Region *region = &space->regions.items[i];
        region->protection = protection < 0 ? region->protection : protection;
        region->flags = (region->flags | set) & ~cleared;
    }
    if (end > first)
        merge(space, first, end - 1);
}

uint64_t regions_allow_until(const Space *space, Range range, int protection)
{
    uint64_t reached = range.start;
    EACH_REGION (region, space, range) {
        if (region->start > reached || (region->protection & protection) != protection)
            break;
        reached = region->end;
    }
    return smaller(reached, range.end);
}

bool range_is_usable(const Space *space, Range range)
{
    return (range.start | range.end) % space->memory->page_size == 0 && range.start < range.end &&
           range.end <= ARCH_USER_LIMIT &&
           (range.end <= ARCH_WINDOW || range.start >= ARCH_WINDOW + WINDOW_SIZE);
}

bool range_is_free(const Space *space, Range range)
{
    size_t index = regions_from(space, range.start);
    return range_is_usable(space, range) &&
           (index == space->regions.count || space->regions.items[index].start >= range.end);
}

uint64_t regions_find_room_in(const Space *space, uint64_t size, Range area)
{
    uint64_t top = area.end;
    uint64_t alignment = size % (2 * MIB) == 0 ? 2 * MIB : space->memory->page_size;
    for (size_t above = smaller(regions_from(space, top) + 1, space->regions.count);; above--) {
        if (top < area.start || size > top - area.start)
            return 0;
        uint64_t start = align_down(top - size, alignment);
        if (!above || space->regions.items[above - 1].end <= start)
            return start;
        top = smaller(top, space->regions.items[above - 1].start);
    }
}

/* Top down from the window, so that translated code reaches its data with short displacements.
 * Very large mappings would use up that reach, and go further off. */
uint64_t regions_find_room(const Space *space, uint64_t size)
{
    uint64_t top = size < 512 * MIB ? ARCH_WINDOW - MIB : ARCH_DISTANT_MAPPINGS_TOP;
    return regions_find_room_in(space, size, (Range){LOWEST_CHOSEN_ADDRESS, top});
}
