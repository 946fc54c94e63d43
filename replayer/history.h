/* The checkpoints of one replay. Within a limit on their memory, they are kept dense near the
 * present and sparse far from it, so going back costs about as much as the distance. */
#ifndef REPLAYER_HISTORY_H
#define REPLAYER_HISTORY_H

#include "engine/checkpoint.h"
#include "replayer/replayer.h"

/* Forks share pages, and each page is charged to the first checkpoint that had it. When that one is
 * forgotten, all that descend from it are charged instead, so the total is never too low. */
typedef struct {
    const Checkpoint *parent;
    uint64_t pages;
} Charge;

typedef struct {
    Moment moment;
    Replay replay;
    uint64_t thread;
    Bookmark bookmark;
    Checkpoint *checkpoint;
    Charge charge;
} Milestone;

typedef struct {
    VECTOR(Milestone) milestones; /* in order */
    uint64_t memory_limit;        /* 0 for no checkpoints */
    Charge present;
} History;

/* Takes a checkpoint, unless there is one less than `gap` of effort before the present. */
void history_offer(History *history, Replay *replay, uint64_t gap);

/* Puts the replay as late as it can be put without running, but not after `limit` and with no more
 * than `effort`. That may be where it is, or the start of the trace. */
void history_approach(History *history, Replay *replay, Moment limit, uint64_t effort);

/* The most memory that the checkpoints can be holding. */
uint64_t history_size(const History *history);
void history_free(History *history);

#endif
