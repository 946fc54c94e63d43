/* Fills the tables for a watched range. */
#include "arch/common/filter.h"

_Static_assert((TABLE_LOW + SIZE_CLASSES) * TABLE_SIZE <= ACCESS_FILTER_SIZE, "the tables fit");
_Static_assert(WINDOW_STORE_FILTER + TABLE_SIZE <= WINDOW_ACCESS_FILTER, "the filters are apart");

static void mark_high(uint8_t *table, uint64_t first, uint64_t last)
{
    for (uint64_t at = align_down(first, TABLE_SIZE); at != align_up(last + 1, TABLE_SIZE);
         at += TABLE_SIZE)
        table[arch_store_filter_index(at)] = 1;
}

void arch_filter_accesses(uint8_t *filter, uint64_t start, uint64_t end)
{
    mark_high(filter + TABLE_HIGH * TABLE_SIZE, start - WIDEST_ACCESS, end - 1);
    mark_high(filter + TABLE_WITHIN_REACH * TABLE_SIZE, start - STRING_REACH, end + STRING_REACH);
    for (unsigned class = 0; class < SIZE_CLASSES; class ++)
        for (uint64_t at = start - (1U << class) + 1; at != end; at++)
            filter[(TABLE_LOW + class) * TABLE_SIZE + (uint16_t)at] = 1;
}
