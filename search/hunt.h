/* Searching schedules: many runs of one command, in parallel jobs, keeping each distinct failure.
 */
#ifndef SEARCH_HUNT_H
#define SEARCH_HUNT_H

#include "recorder/recorder.h"
#include "search/evidence.h"
#include "search/verdict.h"

#define SCRATCH_PLACEHOLDER "{scratch}"

typedef struct {
    Verdict verdict;
    uint64_t count;
    char *trace;
    char *thread_dump; /* the JVM's own, of a hang; or null */
} Failure;

typedef struct {
    uint64_t runs;
    double seconds;
    uint64_t sites; /* places where threads have been seen to share memory */
    VECTOR(Failure) failures;
    int start_error; /* exec's, if the command could not be started */
    bool broke_down; /* Reprise itself failed in a run, and has said why */
} HuntResult;

typedef struct Hunt Hunt;

typedef struct {
    char *const *command;
    const char *directory;
    uint64_t time; /* 0 grows with the length of a run */
    uint64_t runs;
    uint64_t seed;
    uint64_t jobs;
    uint64_t shard; /* from 0 */
    uint64_t shards;
    uint64_t cpus;
    const Policy *policy; /* null for the portfolio */
    const Guide *guide;   /* the schedule to start from, or null */
    bool keep_going;
    FailPattern fail_on;
    void (*progress)(const HuntResult *so_far, bool is_last); /* may be null */

    /* For a recorded command; each may be zero. */
    const char *command_directory;
    char **environment;
    bool real_clock;
    const HangLimits *first_limits; /* until a run has passed */
    const Substitutes *substitutes;

    /* If set, it hears of each run and says whether to go on, and no trace is kept. */
    bool (*on_run)(void *context, const Hunt *hunt, const Verdict *verdict);
    void *context;

    /* For hunt_try, in shared memory: the steps of the next run, and the rates for its trace. */
    const Spots *spots;
    Trial *trial;
    const Rate *rates;
} HuntOptions;

/* SIGINT, SIGTERM and SIGHUP end the search early, with what it has found. */
HuntResult hunt(const HuntOptions *options);
void hunt_result_free(HuntResult *result);

/* Whether one of those signals has come. It ends every later search too. */
bool hunt_is_interrupted(void);
uint64_t hunt_usable_cores(void);

/* The same machinery, one run at a time. A try is false if the run could not be finished. */
Hunt *hunt_open(const HuntOptions *options);
bool hunt_try(Hunt *hunt, uint64_t deadline, Verdict *verdict);
void hunt_close(Hunt *hunt);

/* The trace of the run that has just been reported: after a try, a failure, or the first run. */
const char *hunt_trace_path(const Hunt *hunt);
bool hunt_copy_trace(const Hunt *hunt, int fd);

/* Makes a trace's command and environment fit to run again, with a null after each. */
void hunt_adopt_header(const char *trace, TraceHeader *header);

/* A temporary one, as each hunt has; and whether a file is in any such. */
char *hunt_create_directory(void);
bool hunt_owns_path(const char *path);

#endif
