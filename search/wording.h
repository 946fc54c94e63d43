/* Saying a short schedule in the plainest words with which it still fails. They read better, and
 * they mean the same on more builds. */
#ifndef SEARCH_WORDING_H
#define SEARCH_WORDING_H

#include "search/lab.h"

typedef struct {
    Lab *lab;
    ScheduleSteps steps; /* with its spots */
    bool is_from_start;
    Trial *story;     /* the latest failing run of those steps; of no steps if there is none */
    uint64_t percent; /* of the time, by which to stop */
} Wording;

void reword_conditions(Wording *wording);

/* What the next lab needs, for the next function and for a search near the result. The steps are
 * made to use these. */
Spots wording_spots(Wording *wording);
void reword_places(Wording *wording);

#endif
