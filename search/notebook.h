/* What has been measured of a trace's failure, kept beside it as TRACE.rerun: the schedule with its
 * rates, which outlive the recorded build, and each answer, so that a search can be resumed. */
#ifndef SEARCH_NOTEBOOK_H
#define SEARCH_NOTEBOOK_H

#include "base/text.h"
#include "search/rerun.h"

typedef struct {
    char *path;
    json_t *contents;
    bool has_complained;
} Notebook;

/* An empty one if the file is missing, damaged, or about another trace or another way to run it. */
Notebook notebook_open(const Incident *incident);
void notebook_close(Notebook *notebook);

bool notebook_read_baseline(const Notebook *notebook, Verdict *verdict, Baseline *baseline);
void notebook_write_baseline(Notebook *notebook, const Verdict *verdict, const Baseline *baseline);

/* False if there is none, or a file that its runs read has changed since. */
bool notebook_read_finding(const Notebook *notebook, const char *key, Finding *finding);
void notebook_write_finding(Notebook *notebook, const char *key, const Finding *finding);

/* As `--json` prints it. */
json_t *finding_as_json(const Finding *finding);

#endif
