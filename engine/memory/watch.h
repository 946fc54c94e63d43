/* Noticing when code changes. A writable page is made read-only once code is translated from it,
 * and so is every writable view of a shared page. There are then two ways to write to it:
 *
 * - A private page gets a writable alias. The first fault from a store makes that store a guarded
 *   one, which writes through the alias and stops only when it hits translated bytes.
 * - Anything else opens the page, writes, and closes it; closing compares, and invalidates.
 *
 * None of this is visible to the program, so it may differ between recording and replay. */
#ifndef ENGINE_MEMORY_WATCH_H
#define ENGINE_MEMORY_WATCH_H

#include "engine/memory/space.h"

CodeSource watch_code_source(Space *space);
const WatchedPage *watched_page_at(const Space *space, uint64_t address);

/* A guarded store is about to write here. */
void watch_store_hit(Space *space, Range range);

/* Makes the watched pages in the range really writable, until watch_close_pages. */
void watch_open_pages(Space *space, Range range);
void watch_close_pages(Memory *memory);

/* Both drop the range's translations and stop watching it. Releasing keeps its contents;
 * discarding is for a range that has been unmapped or replaced. */
void watch_release(Space *space, Range range);
void watch_discard(Space *space, Range range);

/* Drops what any process has translated from these offsets, or from the file behind this range. */
void watch_file_changed(Memory *memory, const MappedFile *file, Range offsets);
void watch_view_changed(Space *space, const Region *view, Range range);

/* A forked child starts with its parent's read-only pages, and shares those that have aliases. */
void watch_undo_in_child(Space *child, const Space *parent);

#endif
