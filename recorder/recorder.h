/* Runs a command under the live kernel and a scheduler, and writes its trace. */
#ifndef RECORDER_RECORDER_H
#define RECORDER_RECORDER_H

#include "scheduler/scheduler.h"

typedef struct {
    char *const *command;
    const Policy *policy;
    uint64_t seed;
    uint64_t cpus;
    bool virtual_clock;
    /* Called once the command has started, so that a bad command costs no existing file.
     * Returns a descriptor to write to, and sets its path. */
    int (*open_trace)(void *context, const char **path);
    void *context;
} RecordOptions;

/* Returns the command's wait status, or exec's errno, negated. */
int record_command(const RecordOptions *options);

#endif
