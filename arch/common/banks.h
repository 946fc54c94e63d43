/* gdb's view of the registers as tables, which give both the target description and the packet. */
#ifndef ARCH_COMMON_BANKS_H
#define ARCH_COMMON_BANKS_H

#include "base/vector.h"

#include <stdio.h>

typedef struct {
    const char *names; /* a list; or a prefix, a star for each number from `first`, and a suffix */
    const char *type;
    uint8_t size;
    uint8_t source;
    uint16_t offset;
    uint8_t stride;
    uint8_t first;
    uint8_t count;
} Bank;

typedef struct {
    const char *name;
    const Bank *banks; /* up to one with no names */
    void (*define_types)(FILE *xml);
} Feature;

/* Defines the type "lanes", of a 128-bit vector. */
void define_lanes(FILE *xml);

void describe_features(const char *family, const Feature *features, size_t count, FILE *xml);
void pack_features(const Feature *features, size_t count, const uint8_t *const sources[],
                   Bytes *out);

#endif
