/* Runs a command under the live kernel and a scheduler, and writes its trace. */
#ifndef RECORDER_RECORDER_H
#define RECORDER_RECORDER_H

#include "recorder/guide.h"
#include "recorder/hang.h"
#include "recorder/prober.h"
#include "recorder/starts.h"
#include "recorder/steering.h"
#include "recorder/substitutes.h"

typedef struct Recorder Recorder;

/* How a run goes on from its branch. */
typedef struct {
    const Policy *policy;
    uint64_t seed;
    Survey survey;
} Course;

/* What a run that is one of a search's has besides. */
typedef struct {
    SiteBook *book;
    const Guide *guide; /* to follow at first; may be null */
    uint64_t job;
    uint64_t branch_after; /* this many starts, or steps of the guide; 0 for never */
    uint64_t fork_before;  /* an earlier run's `last_sound_call`, or 0 */
    uint64_t last_start;   /* of an earlier run, or 0 */
    Course (*choose_course)(void *context);
    /* Called at the first of those two places from which runs can soundly be forked. It begins them
     * with recorder_fork, and returns only in them. */
    void (*at_fork)(void *context, Recorder *recorder);
    void (*claim)(void *context, const char *name);
    void (*at_end)(void *context, TraceWriter *trace); /* to add notes */
    const Substitutes *substitutes;                    /* may be null */
} SearchOptions;

typedef struct {
    char *const *command;
    const Policy *policy;
    uint64_t seed;
    uint64_t cpus;
    bool virtual_clock;
    bool checksums;
    const HangLimits *hang_limits; /* read as the run goes; null never calls it hung */
    const Spots *spots;            /* with the next, a schedule to follow; or null */
    Trial *trial;                  /* read at the branch, if there is to be one */
    /* Called once the command has started, so that a bad command costs no existing file.
     * Returns a descriptor to write to, and sets its path. */
    int (*open_trace)(void *context, const char **path);
    void *context;
    SearchOptions search;
} RecordOptions;

typedef struct {
    int error; /* exec's, if the command did not start */
    int exit_status;
    bool hung;
    Phases phases;
    HangLimits needed;        /* the least under which this run would not have been called hung */
    uint64_t work_at_branch;  /* or at the fork before it, as `needed` counts */
    uint64_t steps_followed;  /* of the guide, exactly */
    uint64_t last_sound_call; /* before the branch and before which it could have been forked */
} RecordResult;

RecordResult record_command(const RecordOptions *options);

/* Like fork: returns 0 in the new run. Wait for it, then rewind; false if there can be no more. */
pid_t recorder_fork(Recorder *recorder);
bool recorder_rewind(Recorder *recorder);

#endif
