/* Names for places in a stopped program: ELF symbols, HotSpot's Java methods, and the entries of a
 * perf map. Asking changes nothing in the program, and nothing in its memory is trusted. */
#ifndef ENGINE_SYMBOLS_SYMBOLS_H
#define ENGINE_SYMBOLS_SYMBOLS_H

#include "engine/engine.h"
#include "trace/place.h"

/* Keeps the tables that have been read. It serves every process of one run and of its snapshots,
 * and holds no pointer into the engine between calls. */
typedef struct Symbols Symbols;

Symbols *symbols_create(void);
void symbols_destroy(Symbols *symbols);

/* Where a thread with these registers is: in compiled Java, the innermost inlined method. The first
 * call for a library reads its tables; later ones take microseconds. */
Place symbols_place(Symbols *symbols, const Process *process, const Registers *registers);

/* The variable or function of an ELF file that holds an address, if there is one. */
Place symbols_address(Symbols *symbols, const Process *process, uint64_t address);

/* The activity lasts until this returns. */
typedef void ActivitySink(void *context, const Thread *thread, const Activity *activity);

/* For each of a process's threads: its stack of native and Java frames, and what it waits for as
 * far as HotSpot knows. The sink may call symbols_address. */
void symbols_activities(Symbols *symbols, const Engine *engine, const Process *process,
                        ActivitySink *sink, void *context);

#endif
