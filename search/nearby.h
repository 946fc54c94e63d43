/* Schedules near a saved one. On another build a method's bytecodes or a function's instructions
 * may have moved, so a step is tried at each place around its own, and all through the method. */
#ifndef SEARCH_NEARBY_H
#define SEARCH_NEARBY_H

#include "search/lab.h"

enum { AROUND, THROUGHOUT, SWEEPS };

typedef struct {
    uint32_t spot;
    uint64_t visits; /* by the step's thread in a run; NEVER until they have been counted */
    uint64_t next;
} Sweep;

typedef struct {
    Sweep sweeps[SWEEPS];
    bool is_lost;   /* it did not match as it is */
    bool is_orphan; /* there was no thread of its name */
} NearStep;

typedef struct {
    const Schedule *saved;
    Spots spots; /* the saved ones first */
    VECTOR(NearStep) steps;
    uint64_t turn;
} Nearby;

/* Adds those that a step at this spot would need. */
NearStep nearby_add_spots(Spots *spots, Spot around);

Nearby nearby_create(const Schedule *saved);
void nearby_free(Nearby *nearby);

/* After a run of the saved schedule, in a lab that has these spots. */
void nearby_note_saved(Nearby *nearby, const Lab *lab);

/* False if there is nowhere to move a step to. `has_matched` says whether the moved ones did. */
bool nearby_run(Nearby *nearby, Lab *lab, bool is_from_start, RunEnding *ending, bool *has_matched);

#endif
