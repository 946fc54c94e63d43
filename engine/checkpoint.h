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

/* The most memory that it can come to hold, which is when the program has rewritten every page. */
uint64_t checkpoint_size(const Checkpoint *checkpoint);
void checkpoint_destroy(Checkpoint *checkpoint);

#endif
