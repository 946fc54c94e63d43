/* The list of mappings against a table of pages, under seeded random changes, with the page sizes
 * of every target ISA. */
#include "tests/unit/unit.h"

#include "engine/memory/space.h"

enum { PAGES = 64, UNMAPPED = -1 };
#define BASE (128 * GIB)

typedef struct {
    int protection;
    MappedFile *file;
    uint64_t offset;
} Page;

static void expect_alike(const Space *space, const Page pages[PAGES])
{
    uint64_t size = space->memory->page_size;
    size_t runs = 0;
    for (size_t i = 0; i < PAGES; i++) {
        const Page *page = &pages[i];
        const Region *region = region_at(space, BASE + i * size);
        assert_int_equal(region ? region->protection : UNMAPPED, page->protection);
        if (!region)
            continue;
        assert_ptr_equal(region->file, page->file);
        if (page->file)
            assert_int_equal(region_offset_of(region, BASE + i * size), page->offset);
        runs += !i || page[-1].protection != page->protection || page[-1].file != page->file ||
                (page->file && page[-1].offset + size != page->offset);
    }
    assert_int_equal(space->regions.count, runs); /* like neighbours are always joined */
}

static void expect_highest_room(const Space *space, const Page pages[PAGES], size_t wanted)
{
    uint64_t size = space->memory->page_size;
    uint64_t expected = 0;
    for (size_t i = 0, run = 0; i < PAGES; i++) {
        run = pages[i].protection == UNMAPPED ? run + 1 : 0;
        if (run >= wanted)
            expected = BASE + (i + 1 - wanted) * size;
    }
    assert_int_equal(regions_find_room_in(space, wanted * size, (Range){BASE, BASE + PAGES * size}),
                     expected);
}

static void change_at_random(Space *space, Page pages[PAGES], uint64_t *random)
{
    static MappedFile file;
    enum { MAP, UNMAP, PROTECT, CHANGES };
    uint64_t size = space->memory->page_size;
    size_t first = random_below(random, PAGES);
    size_t end = first + 1 + random_below(random, smaller(PAGES - first, 12));
    Range range = {BASE + first * size, BASE + end * size};
    uint64_t change = random_below(random, CHANGES);
    int protection = (int)random_below(random, 2);
    MappedFile *source = random_below(random, 2) ? &file : NULL;
    uint64_t offset = source ? (first + random_below(random, 2)) * size : 0;
    if (change == MAP)
        regions_insert(space, (Region){range.start, range.end, protection, 0, source, offset});
    else if (change == UNMAP)
        regions_remove(space, range);
    else
        regions_change(space, range, protection, 0, 0);
    for (size_t i = first; i < end; i++) {
        if (change == MAP)
            pages[i] = (Page){protection, source, offset + (i - first) * size};
        else if (pages[i].protection != UNMAPPED)
            pages[i].protection = change == UNMAP ? UNMAPPED : protection;
    }
}

TEST(regions_match_pages)
{
    for (uint64_t page_size = 4 * KIB; page_size <= 64 * KIB; page_size *= 16) {
        Memory memory = {.page_size = page_size};
        Space space = {.memory = &memory};
        Page pages[PAGES];
        for (size_t i = 0; i < PAGES; i++)
            pages[i] = (Page){.protection = UNMAPPED};
        uint64_t random = page_size;
        for (int step = 0; step < 5000; step++) {
            change_at_random(&space, pages, &random);
            expect_alike(&space, pages);
            expect_highest_room(&space, pages, 1 + random_below(&random, 8));
        }
        VECTOR_FREE(space.regions);
    }
}

TEST(the_window_is_never_the_programs)
{
    Memory memory = {.page_size = 4 * KIB};
    Space space = {.memory = &memory};
    assert_true(range_is_usable(&space, (Range){ARCH_WINDOW - MIB, ARCH_WINDOW}));
    assert_false(range_is_usable(&space, (Range){ARCH_WINDOW - MIB, ARCH_WINDOW + MIB}));
    assert_false(range_is_usable(&space, (Range){0, ARCH_USER_LIMIT}));
    assert_int_equal(regions_find_room(&space, (uint64_t)1 << 62), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(regions_match_pages),
                                       cmocka_unit_test(the_window_is_never_the_programs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
