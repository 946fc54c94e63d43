/* Runs a command under the live kernel and a scheduler, and writes its trace. */
#ifndef RECORDER_RECORDER_H
#define RECORDER_RECORDER_H

#include "engine/snapshot.h"
#include "recorder/hang.h"
#include "scheduler/scheduler.h"

typedef struct Recorder Recorder;

typedef struct {
    char *const *command;
    const Policy *policy;
    uint64_t seed;
    uint64_t cpus;
    bool virtual_clock;
    const HangLimits *hang_limits; /* null never calls a run hung */
    /* Called once the command has started, so that a bad command costs no existing file.
     * Returns a descriptor to write to, and sets its path. */
    int (*open_trace)(void *context, const char **path);
    /* If not null, called when the program has made its `branch_after`th start (starts.h), if runs
     * can start from there. It returns only in a run that it has begun with recorder_branch. */
    void (*branch)(void *context, Recorder *recorder);
    uint64_t branch_after;
    void *context;
} RecordOptions;

typedef struct {
    int error; /* exec's, if the command did not start */
    int exit_status;
    bool hung;
    uint64_t first_own_start; /* as `branch_after` counts: the first that is not the JVM's, or 0 */
    HangLimits needed;        /* the least under which this run would not have been called hung */
} RecordResult;

RecordResult record_command(const RecordOptions *options);

typedef struct {
    const Policy *policy;
    uint64_t seed;
    HangLimits hang_limits;
    bool seeks_sites;
    uint64_t armed_sites;
} Branch;

/* Like fork: returns 0 in the new run. Wait for it, then rewind; false if there can be no more. */
pid_t recorder_branch(Recorder *recorder, const Branch *branch);
bool recorder_rewind(Recorder *recorder);
uint64_t recorder_site_count(const Recorder *recorder);

#endif
