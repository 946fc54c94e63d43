/* A job is a process that makes one run after another, and tells the hunt how each went. */
#ifndef SEARCH_JOB_H
#define SEARCH_JOB_H

#include "recorder/recorder.h"
#include "search/hunt.h"

/* One write to a pipe, so it must stay within PIPE_BUF. */
typedef struct {
    uint64_t job;
    uint64_t seed;
    Verdict verdict;
    uint64_t sites;
    int start_error;
    bool broke_down;
    char message[1024]; /* the last thing that Reprise said, if it did */
} RunReport;

typedef struct {
    const HuntOptions *options;
    uint64_t index;
    char *workspace; /* the job's own directory */
    int reports;     /* to the hunt */
    int answers;     /* from it: one byte after each failure, when it has done with the trace */
} Job;

/* Where a job's latest trace is. */
char *job_trace_path(const char *workspace);
_Noreturn void job_main(const Job *job);

/* Deletes a directory and all that it holds. */
void remove_tree(const char *path);

#endif
