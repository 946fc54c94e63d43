/* The tables with which translated code tells whether an access might be watched.
 *
 * It may not change the flags, so it compares nothing. It looks up bits 16 to 31 of the address in
 * one table of bytes, and if that hits, bits 0 to 15 in another. */
#ifndef ARCH_COMMON_FILTER_H
#define ARCH_COMMON_FILTER_H

#include "arch/debug.h"

enum {
    TABLE_SIZE = 1 << 16,
    SIZE_CLASSES = 13,
    WIDEST_ACCESS = 1 << (SIZE_CLASSES - 1),
    STRING_REACH = TABLE_SIZE * sizeof(uint64_t), /* of a repeat with a 16-bit count */
    LARGEST_ANSWER = 16,                          /* a timespec */
};

/* The first two go by the upper bits. TABLE_LOW + n is for accesses of up to 2^n bytes. */
enum { TABLE_HIGH, TABLE_WITHIN_REACH, TABLE_LOW };

static inline unsigned low_table_for(uint32_t size)
{
    unsigned table = TABLE_LOW;
    while (1U << (table - TABLE_LOW) < size)
        table++;
    return table;
}

#endif
