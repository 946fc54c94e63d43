/* The names that a JIT lists in /tmp/perf-PID.map, as OpenJ9 does with -Xjit:perfTool. */
#ifndef ENGINE_SYMBOLS_PERF_MAP_H
#define ENGINE_SYMBOLS_PERF_MAP_H

#include "trace/place.h"

typedef struct {
    uint64_t start;
    uint64_t size;
    char *name;
} PerfEntry;

typedef struct {
    int32_t process;
    uint64_t bytes_read;
    VECTOR(PerfEntry) entries; /* oldest first */
} PerfMap;

/* Reads what the process has added, or starts again if it is another process. */
void perf_map_update(PerfMap *map, int32_t process);
void perf_map_free(PerfMap *map);

/* False if no entry covers `instruction`. */
bool perf_map_place(const PerfMap *map, uint64_t instruction, Place *place);

#endif
