/* One trace's failure, asked after on one setup after another. */
#ifndef SEARCH_INQUIRY_H
#define SEARCH_INQUIRY_H

#include "search/notebook.h"

typedef struct {
    Incident *incident;
    Notebook notebook;
    Baseline baseline;
    uint64_t time; /* for each search; 0 for the default */
} Inquiry;

/* Takes over the incident, and judges it. */
Inquiry inquiry_open(Incident *incident, uint64_t time);
void inquiry_close(Inquiry *inquiry);

/* Finds a schedule and its rates, unless the trace or the notebook has them. It uses the recorded
 * build, or if that has gone `spare_jdk`, which may be null. */
void inquiry_prepare(Inquiry *inquiry, const char *spare_jdk, uint64_t time);

/* With a key, an answer is kept, and one that was kept is used. */
Finding inquiry_ask(Inquiry *inquiry, Setup *setup, const char *key, bool *was_kept);

#endif
