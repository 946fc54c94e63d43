/* A replay under gdb. */
#ifndef REPLAYER_GDB_DEBUG_H
#define REPLAYER_GDB_DEBUG_H

#include "base/text.h"
#include "replayer/focus.h"

typedef struct {
    const char *path;
    Focus focus;
    uint64_t checkpoint_memory;
} DebugOptions;

/* Starts gdb with these arguments after our own, and returns its exit status. */
int debug_with_gdb(const DebugOptions *options, char *const arguments[]);

/* Serves the first debugger to connect to this port of the loopback address; 0 picks a port. */
void debug_on_port(const DebugOptions *options, uint16_t port);

#endif
