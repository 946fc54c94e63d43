/* An instant of a replay, to come back to any number of times: a copy of the engine's model, and a
 * stopped fork of each process. All copies share the windows and the mapped files, whose contents
 * are put back on return, so only one engine may run at a time. */
#ifndef ENGINE_CHECKPOINT_H
#define ENGINE_CHECKPOINT_H

#include "engine/engine.h"

typedef struct Checkpoint Checkpoint;

Checkpoint *checkpoint_take(Engine *engine);

/* Truncating a file takes privately written pages from every process that maps it, even ours. */
bool checkpoint_is_spoiled(const Checkpoint *checkpoint);

/* A new engine at that instant. The one that was running must have been destroyed. */
Engine *checkpoint_restore(Checkpoint *checkpoint);

/* In bytes, as of when it was taken. */
typedef struct {
    uint64_t copied;
    uint64_t pages;       /* the program's own, which forks share until one of them writes */
    uint64_t fresh_pages; /* those of them that no other checkpoint had */
} CheckpointSize;

CheckpointSize checkpoint_size(const Checkpoint *checkpoint);
void checkpoint_destroy(Checkpoint *checkpoint);

#endif
