/* A fork does not copy shared memory. These keep a memfd's contents, to put them back later. */
#ifndef ENGINE_MEMORY_SAVED_H
#define ENGINE_MEMORY_SAVED_H

#include "engine/cache/cache.h"

typedef struct {
    Range range;
    uint8_t *bytes;
} SavedPart;

/* The parts of a sparse memfd that hold data. */
typedef struct {
    int fd;
    uint8_t *view; /* our lasting mapping of it, or null */
    uint64_t size;
    uint64_t bytes_held;
    VECTOR(SavedPart) parts;
} SavedMemory;

SavedMemory saved_take(int fd, uint8_t *view, uint64_t size);
void saved_restore(const SavedMemory *saved);
void saved_free(SavedMemory *saved);

/* The next stretch of a sparse file that holds data, from `*from` up to `end`. */
bool next_data(int fd, uint64_t *from, uint64_t end, Range *data);

/* Leaves holes as they are. Returns 0, or -1 with errno set. */
int copy_file_data(int to, int from, uint64_t size);

#endif
