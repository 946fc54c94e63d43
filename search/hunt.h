/* Searching schedules: many runs of one command, in parallel jobs, keeping each distinct failure.
 */
#ifndef SEARCH_HUNT_H
#define SEARCH_HUNT_H

#include "recorder/recorder.h"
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
    char **environment;   /* with a guide */
    bool keep_going;
    const regex_t *fail_on;
    void (*progress)(const HuntResult *so_far, bool is_last);
} HuntOptions;

/* SIGINT, SIGTERM and SIGHUP end the search early, with what it has found. */
HuntResult hunt(const HuntOptions *options);

/* A word of a command that a hunt recorded, with the placeholder back in it. */
char *hunt_restore_placeholder(const char *word);
void hunt_result_free(HuntResult *result);

#endif
