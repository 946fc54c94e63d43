/* Names for places in a stopped program: ELF symbols, HotSpot's Java methods, and the entries of a
 * perf map. Asking changes nothing in the program, and nothing in its memory is trusted. */
#ifndef ENGINE_SYMBOLS_SYMBOLS_H
#define ENGINE_SYMBOLS_SYMBOLS_H

#include "arch/wires.h"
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

/* The same stack for one thread, as a new vector. */
Stack symbols_stack(Symbols *symbols, const Thread *thread);

/* stretches.c */

/* Instructions that lie together and have the same names. */
typedef struct {
    uint64_t start;
    uint64_t end;
    uint64_t entry; /* what each call of the function, or of the outermost method, passes once */
    Stack places;   /* of the first, and of the methods that it is inlined in; empty if nameless */
} Stretch;

/* From pc on. `has_run` says whether the program may have run since the last question. */
Stretch symbols_stretch(Symbols *symbols, const Process *process, uint64_t pc, bool has_run);

/* HotSpot's; empty until it has been generated. */
Range symbols_interpreter(Symbols *symbols, const Process *process, MethodLayout *layout);

/* Gets a place for each byte of a method, whose pc is the byte's address. False asks for no more.
 */
typedef bool BytecodeSink(void *context, const Place *place);
void symbols_bytecodes(Symbols *symbols, const Process *process, uint64_t method,
                       BytecodeSink *sink, void *context);

/* Empty if it is not one of HotSpot's Java threads. */
void symbols_java_name(Symbols *symbols, const Thread *thread, char *name, size_t size);

#endif
