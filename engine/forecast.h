/* A stop to translate costs more than the translating does, and programs use a library's functions
 * in much the same order every time. A library's forecast lists the places at which earlier runs
 * stopped, in order; a stop at one of them translates the next few too.
 *
 * It is only advice: no program can tell what has been translated. */
#ifndef ENGINE_FORECAST_H
#define ENGINE_FORECAST_H

#include "engine/memory/space.h"

/* The kinds of stop besides those for each EntryKind: a store has turned out to need a guard. */
enum { MISSED_GUARD = ENTRY_KINDS };

/* The program has stopped at pc for want of a translation. */
void forecast_follow(Space *space, uint64_t pc, unsigned kind);

/* Puts what this run has added in the store. */
void forecasts_save(void);

#endif
