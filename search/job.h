/* A job is a process that makes one run after another, and tells the hunt how each went. */
#ifndef SEARCH_JOB_H
#define SEARCH_JOB_H

#include "search/hunt.h"
#include "search/plan.h"

/* One write to a pipe, so it must stay within PIPE_BUF. */
typedef struct {
    uint64_t job;
    uint64_t seed;
    Verdict verdict;
    uint64_t sites;
    int start_error;
    bool broke_down;
    bool awaits_answer; /* and leaves the trace as it is until then */
    char message[1024]; /* the last thing that Reprise said, if it did */
} RunReport;

enum { MAX_CLAIMS = 4096 };

/* What the scout leaves for the hunt, in shared memory. */
typedef struct {
    Plan plan;
    uint64_t steps_followed;
    size_t claim_count;
    uint64_t claims[MAX_CLAIMS]; /* digests of the names that its first run used */
    char fixed_name[512];        /* one that its second used too */
} Scouting;

typedef struct {
    const HuntOptions *options;
    uint64_t index;
    uint64_t first_run; /* among this shard's */
    uint64_t stride;
    /* The scout goes alone, before the other jobs. It makes an ordinary run; and another if that
     * used any file or port, to see whether runs would get in each other's way. */
    bool is_scout;
    Scouting *scouting;
    char *workspace; /* the job's own directory */
    int reports;     /* to the hunt */
    int answers;     /* from it: one byte when it has done with the trace */
} Job;

/* Where a job's latest trace is. */
char *job_trace_path(const char *workspace);

/* The program's stdout and stderr, as one text; only the end of a flood. */
char *job_read_output(int fd);

/* Gives this process an empty stdin, and one file for stdout and stderr. */
void job_capture_streams(void);
_Noreturn void job_main(const Job *job);

void empty_directory(const char *path);

#endif
