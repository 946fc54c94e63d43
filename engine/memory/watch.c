/* Watched pages. An alias is the window's own memory, mapped a second time where the page was. */
#include "engine/memory/watch.h"

enum {
    /* A page that is opened this often is more data than code; its translations go instead. */
    MAX_OPENINGS = 64,
    /* A store wider than a word is copying new code over old, and the next bytes will follow. */
    WIDEST_PATCH = 8,
    OVERWRITE_REACH = 1024
};

static Range page_range(const Space *space, uint64_t address)
{
    uint64_t start = align_down(address, space->memory->page_size);
    return (Range){start, start + space->memory->page_size};
}

static uint8_t *in_window(const Space *space, uint64_t area, uint64_t address)
{
    return space->window->base + area + ALIAS_OFFSET(address);
}

static uint64_t *tag_of(const Space *space, uint64_t page)
{
    return (uint64_t *)(space->window->base + WINDOW_ALIAS_TAGS) + ALIAS_TAG_INDEX(page);
}

static size_t watched_from(const Space *space, uint64_t address)
{
    size_t index;
    uint64_t start = page_range(space, address).start;
    VECTOR_SEARCH(index, space->watched, page, page->address < start);
    return index;
}

const WatchedPage *watched_page_at(const Space *space, uint64_t address)
{
    size_t index = watched_from(space, address);
    bool found = index < space->watched.count && space->watched.items[index].address <= address;
    return found ? &space->watched.items[index] : NULL;
}

static void queue_protect(Space *space, Range range, int protection)
{
    tracee_queue(space_tracee(space),
                 CALL(SYS_mprotect, range.start, range.end - range.start, protection));
}

/* Two pages 4 GiB apart would have the same alias; the second does without. */
static bool give_alias(Space *space, const Region *region, Range page)
{
    Tracee *tracee = space_tracee(space);
    uint64_t size = page.end - page.start;
    if (region->file || *tag_of(space, page.start) ||
        tracee_read(tracee, page.start, in_window(space, WINDOW_ALIASES, page.start), size) != size)
        return false;
    *tag_of(space, page.start) = page.start | TAG_IN_USE;
    space->window->base[WINDOW_STORE_FILTER + arch_store_filter_index(page.start)] = 1;
    tracee_queue(tracee, CALL(SYS_mremap, ARCH_WINDOW + WINDOW_ALIASES + ALIAS_OFFSET(page.start),
                              0, size, MREMAP_MAYMOVE | MREMAP_FIXED, page.start));
    return true;
}

static void watch_page(Space *space, const Region *region, Range page)
{
    if (watched_page_at(space, page.start))
        return;
    bool aliased = give_alias(space, region, page);
    queue_protect(space, page, PROT_READ);
    VECTOR_INSERT(space->watched, watched_from(space, page.start),
                  (WatchedPage){page.start, aliased, 0});
}

static Range offsets_in(const Region *view, Range range)
{
    Region part = region_clipped(view, range);
    return (Range){part.offset, part.offset + (part.end - part.start)};
}

typedef void ViewVisitor(Space *space, const Region *region, Range addresses);

static void each_view(Memory *memory, const MappedFile *file, Range offsets, ViewVisitor *visit)
{
    VECTOR_EACH (space, memory->spaces)
        VECTOR_EACH (region, (*space)->regions) {
            uint64_t first = larger(offsets.start, region->offset);
            uint64_t end = smaller(offsets.end, region_offset_of(region, region->end));
            uint64_t base = region->start - region->offset;
            if (region->file == file && first < end)
                visit(*space, region, (Range){base + first, base + end});
        }
}

static void watch_if_writable_view(Space *space, const Region *region, Range page)
{
    if (region_is_writable_view(region))
        watch_page(space, region, page);
}

static void watch_code(void *context, uint64_t start, uint64_t end)
{
    Space *space = context;
    for (Range page = page_range(space, start); page.start < end;
         page = page_range(space, page.end)) {
        const Region *region = region_at(space, page.start);
        if (region->protection & PROT_WRITE)
            watch_page(space, region, page);
        if (region->file && region->file->has_writable_view)
            each_view(space->memory, region->file, offsets_in(region, page),
                      watch_if_writable_view);
        uint64_t first = larger(start, page.start);
        if (*tag_of(space, page.start) == (page.start | TAG_IN_USE))
            memset(in_window(space, WINDOW_SHADOW, first), 1, smaller(end, page.end) - first);
    }
}

static const uint8_t *read_code(void *context, uint64_t address, uint8_t buffer[CODE_PIECE],
                                bool *can_change)
{
    Space *space = context;
    const Region *region = region_at(space, address);
    if (!region || !(region->protection & PROT_EXEC))
        return NULL;
    MappedFile *file = region->file;
    if (file)
        file->has_code = true;
    *can_change = region->protection & PROT_WRITE || (file && file->has_writable_view);
    uint64_t page = page_range(space, address).start;
    if (*tag_of(space, page) == (page | TAG_IN_USE))
        return in_window(space, WINDOW_ALIASES, address);
    if (file && file->borrowed && !file->code_may_differ &&
        region_offset_of(region, address) < file->size)
        return file->borrowed + region_offset_of(region, address);
    return tracee_read(space_tracee(space), address, buffer, CODE_PIECE) == CODE_PIECE ? buffer
                                                                                       : NULL;
}

CodeSource watch_code_source(Space *space)
{
    return (CodeSource){space, read_code, watch_code};
}

static void invalidate(Space *space, Range range, Change change)
{
    Range covered = cache_invalidate(space->cache, range, change);
    covered = (Range){smaller(covered.start, range.start), larger(covered.end, range.end)};
    bool had_shadow = false;
    for (size_t i = watched_from(space, covered.start);
         i < space->watched.count && space->watched.items[i].address < covered.end; i++) {
        Range page = page_range(space, space->watched.items[i].address);
        uint64_t first = larger(covered.start, page.start);
        if (space->watched.items[i].aliased)
            memset(in_window(space, WINDOW_SHADOW, first), 0,
                   smaller(covered.end, page.end) - first);
        had_shadow |= space->watched.items[i].aliased;
    }
    if (had_shadow) /* blocks can overlap */
        cache_rewatch(space->cache, covered);
}

void watch_store_hit(Space *space, Range range)
{
    if (range.end - range.start <= WIDEST_PATCH)
        invalidate(space, range, CHANGE_PATCH);
    else
        invalidate(space, (Range){range.start, range.end + OVERWRITE_REACH}, CHANGE_REPLACEMENT);
}

static void invalidate_view(Space *space, const Region *region, Range range)
{
    if (region->protection & PROT_EXEC)
        invalidate(space, range,
                   range.end - range.start <= WIDEST_PATCH ? CHANGE_PATCH : CHANGE_REPLACEMENT);
}

void watch_file_changed(Memory *memory, const MappedFile *file, Range offsets)
{
    if (file->has_code)
        each_view(memory, file, offsets, invalidate_view);
}

void watch_view_changed(Space *space, const Region *view, Range range)
{
    watch_file_changed(space->memory, view->file, offsets_in(view, range));
}

static bool is_open(const Space *space, uint64_t page)
{
    VECTOR_EACH (open, space->memory->open_pages)
        if (open->space == space && open->address == page)
            return true;
    return false;
}

void watch_open_pages(Space *space, Range range)
{
    uint64_t size = space->memory->page_size;
    bool any = false;
    for (size_t i = watched_from(space, range.start);
         i < space->watched.count && space->watched.items[i].address < range.end; i++) {
        WatchedPage *page = &space->watched.items[i];
        if (is_open(space, page->address))
            continue;
        uint8_t *before = allocate_zeroed(size);
        tracee_read(space_tracee(space), page->address, before, size);
        VECTOR_PUSH(space->memory->open_pages, (OpenPage){space, page->address, before});
        queue_protect(space, page_range(space, page->address), PROT_READ | PROT_WRITE);
        page->openings++;
        any = true;
    }
    if (any)
        tracee_flush(space_tracee(space));
}

static void close_page(const OpenPage *open)
{
    Space *space = open->space;
    Range page = page_range(space, open->address);
    size_t end = page.end - page.start;
    uint8_t *after = allocate_zeroed(end);
    tracee_read(space_tracee(space), page.start, after, end);
    size_t first = 0;
    while (first < end && after[first] == open->before[first])
        first++;
    while (end > first && after[end - 1] == open->before[end - 1])
        end--;
    free(after);

    const Region *region = region_at(space, page.start);
    Range changed = {page.start + first, page.start + end};
    if (first < end && region->flags & MAPPING_SHARED)
        watch_view_changed(space, region, changed);
    else if (first < end)
        invalidate_view(space, region, changed);
    if (watched_page_at(space, page.start)->openings > MAX_OPENINGS)
        watch_release(space, page);
    else
        queue_protect(space, page, PROT_READ);
}

void watch_close_pages(Memory *memory)
{
    while (memory->open_pages.count) {
        OpenPage open = memory->open_pages.items[--memory->open_pages.count];
        close_page(&open);
        free(open.before);
    }
}

void watch_discard(Space *space, Range range)
{
    invalidate(space, range, CHANGE_REPLACEMENT);
    size_t first = watched_from(space, range.start);
    size_t end = watched_from(space, range.end);
    for (size_t i = first; i < end; i++)
        if (space->watched.items[i].aliased) {
            uint64_t page = space->watched.items[i].address;
            *tag_of(space, page) = 0;
            window_clear(space->window, WINDOW_ALIASES + ALIAS_OFFSET(page),
                         space->memory->page_size);
        }
    VECTOR_SPLICE(space->watched, first, end - first, 0);
}

/* Gives `space` plain pages wherever `owner` watches one in the range. */
static void restore_pages(Space *space, const Space *owner, Range range)
{
    size_t end = watched_from(owner, range.end);
    for (size_t i = watched_from(owner, range.start); i < end;) {
        const WatchedPage *first = &owner->watched.items[i++];
        const Region *region = region_at(space, first->address);
        if (!region)
            continue;
        Range run = page_range(space, first->address);
        while (i < end && owner->watched.items[i].address == run.end && run.end < region->end &&
               owner->watched.items[i].aliased == first->aliased && ALIAS_OFFSET(run.end))
            run.end = page_range(space, owner->watched.items[i++].address).end;
        if (!first->aliased) {
            queue_protect(space, run, real_protection(region->protection));
            continue;
        }
        Region part = region_clipped(region, run);
        long result = space_map_really(space, &part);
        if (result < 0 && !space_tracee(space)->gone)
            fail("cannot restore the program's code pages: %s", strerror((int)-result));
        tracee_write(space_tracee(space), run.start, in_window(owner, WINDOW_ALIASES, run.start),
                     run.end - run.start);
    }
    if (owner->watched.count)
        tracee_flush(space_tracee(space));
}

void watch_release(Space *space, Range range)
{
    watch_close_pages(space->memory);
    EACH_REGION (region, space, range)
        if (region_is_writable_view(region))
            watch_view_changed(space, region, range);
    restore_pages(space, space, range);
    watch_discard(space, range);
}

void watch_undo_in_child(Space *child, const Space *parent)
{
    restore_pages(child, parent, (Range){0, ARCH_USER_LIMIT});
}
