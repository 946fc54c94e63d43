/* Whether a run failed, and how. Equal failures get equal signatures, whatever their addresses,
 * ids and times. */
#ifndef SEARCH_VERDICT_H
#define SEARCH_VERDICT_H

#include "trace/summary.h"

#include <regex.h>

typedef enum {
    FAILURE_NONE,
    FAILURE_CRASH,
    FAILURE_HANG,
    FAILURE_EXIT,
    FAILURE_OUTPUT,
    FAILURE_KINDS
} FailureKind;

extern const char *const failure_kind_names[FAILURE_KINDS];

typedef struct {
    FailureKind kind;
    char signature[512];
} Verdict;

bool verdicts_equal(const Verdict *a, const Verdict *b);

/* A line of output that matches this is a failure. A zeroed one matches nothing. */
typedef struct {
    char *text;
    regex_t *regex;
} FailPattern;

/* Ends Reprise if it is no extended regular expression. */
FailPattern fail_pattern_compile(const char *text);
void fail_pattern_free(FailPattern *pattern);

/* `output` is stdout and stderr together. `fail_on` may be null. The trace is read only if the
 * status or the output shows a failure. */
Verdict judge_run(int exit_status, const char *output, const regex_t *fail_on, const char *trace);

/* What a JVM printed when it was asked for its threads, as a new string; or null. */
char *find_thread_dump(const char *output);

/* The two halves of that, for a run whose summary is at hand. */
Verdict judge_crash_report(const char *output);
Verdict judge_ending(const Summary *summary, const char *output);

#endif
