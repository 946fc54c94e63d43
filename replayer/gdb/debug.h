/* A replay under gdb. */
#ifndef REPLAYER_GDB_DEBUG_H
#define REPLAYER_GDB_DEBUG_H

#include "replayer/focus.h"

#include <stdio.h>

typedef struct {
    const char *path;
    Focus focus;
    uint64_t checkpoint_memory;
    /* For the program's own text. */
    void (*print_xml)(FILE *out, const char *text);
    void (*print_plain)(FILE *out, const char *text);
} DebugOptions;

/* Starts gdb with these arguments after our own, and returns its exit status. */
int debug_with_gdb(const DebugOptions *options, char *const arguments[]);

/* Serves the first debugger to connect to this port of the loopback address; 0 picks a port. */
void debug_on_port(const DebugOptions *options, uint16_t port);

#endif
