/* The store keeps what one run worked out and the next would otherwise work out again. It is a
 * directory of the user's own. Nothing depends on it: any entry may be missing, and a store that
 * cannot be written is only slow. An entry appears whole or not at all, and never changes. */
#ifndef BASE_STORE_H
#define BASE_STORE_H

#include "base/base.h"

typedef struct {
    uint64_t high;
    uint64_t low;
} StoreKey;

/* One key can have an entry of each kind. */
typedef enum { STORED_COPY, STORED_FRAMES, STORED_FORECAST } StoreKind;

StoreKey store_key(const void *bytes, size_t size);

/* Each returns a descriptor, or -1. */
int store_open(StoreKey key, StoreKind kind);
int store_begin(void);

/* Names a file from store_begin, and removes the least recently opened entries beyond the limit. */
void store_publish(int fd, StoreKey key, StoreKind kind);

#endif
