/* A digest of the program's memory that does not depend on which pages happen to exist: a page of
 * zeros counts for nothing, so one that was never touched need not be read. */
#include "engine/memory/pagemap.h"

#include <xxhash.h>

enum { PAGES_AT_ONCE = 512, LARGEST_PAGE = 64 << 10 };

static uint64_t digest_of_pages(const Space *space, uint64_t address, size_t count)
{
    static uint8_t bytes[PAGES_AT_ONCE * LARGEST_PAGE];
    static const uint8_t zeros[LARGEST_PAGE];
    size_t page = space->memory->page_size;
    size_t size = tracee_read(space_tracee(space), address, bytes, count * page);
    uint64_t digest = 0;
    for (size_t at = 0; at + page <= size; at += page)
        if (memcmp(bytes + at, zeros, page) != 0)
            digest += XXH3_64bits_withSeed(bytes + at, page, address + at);
    return digest;
}

uint64_t space_checksum(const Space *space, const Region *region)
{
    size_t page = space->memory->page_size;
    bool is_plain = !region->file && !(region->protection & PROT_EXEC);
    int pagemap = pagemap_open(space);
    uint64_t digest = 0;
    for (uint64_t at = region->start; at < region->end; at += PAGES_AT_ONCE * page) {
        size_t count = smaller(PAGES_AT_ONCE, (region->end - at) / page);
        uint64_t entries[PAGES_AT_ONCE];
        pagemap_read(pagemap, at / page, entries, count);
        for (size_t first = 0, end; first < count; first = end + 1) {
            for (end = first; end < count && (!is_plain || page_exists(entries[end]));)
                end++;
            digest += digest_of_pages(space, at + first * page, end - first);
        }
    }
    close(pagemap);
    return digest;
}
