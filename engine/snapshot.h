/* Many runs from one warmed process. Each is a fork of the tracer, which copies the whole model,
 * driving a fork of the program. What a fork does not copy (the window, shared memory and file
 * offsets) is put back between runs, so runs from one snapshot must follow one another.
 *
 * A run cannot keep its translations, so it leaves lessons: what it had to translate. The snapshot
 * takes them in, and later runs start with them. */
#ifndef ENGINE_SNAPSHOT_H
#define ENGINE_SNAPSHOT_H

#include "engine/engine.h"

typedef struct Snapshot Snapshot;

/* snapshot.c */

/* The engine has one process, which must not run again. */
Snapshot *snapshot_take(Engine *engine);

/* Returns 0 in the run, whose engine then has its own process; else the run's pid. */
pid_t snapshot_fork(Snapshot *snapshot);

/* After the run has been reaped. False if it has spoiled the snapshot. */
bool snapshot_restore(Snapshot *snapshot);

/* After a change to the snapshot's own translations, so that later runs start with it. */
void snapshot_save_window(Snapshot *snapshot);

/* lessons.c. In a run: */

/* Each does nothing with null. The kind is an EntryKind or MISSED_GUARD. */
void lessons_note_code(Lessons *lessons, uint64_t pc, unsigned kind);
void lessons_note_file(Lessons *lessons, const MappedFile *changed);

/* In the snapshot's process: */

Lessons *lessons_create(Space *space);

/* Returns whether the window has changed. */
bool lessons_apply(Lessons *lessons);
bool lessons_spoiled(const Lessons *lessons);

#endif
