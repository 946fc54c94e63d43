/* HotSpot's methods and code, read from outside: the VM does nothing for us, so it may be wedged.
 * Any of its pointers may be corrupt, and every walk has a bound. */
#ifndef ENGINE_SYMBOLS_HOTSPOT_H
#define ENGINE_SYMBOLS_HOTSPOT_H

#include "engine/symbols/vm_structs.h"

/* java_methods.c */

void java_symbol_text(const HotSpot *vm, uint64_t symbol, char *text, size_t size);

/* The symbol at this index of a constant pool. */
uint64_t java_pool_symbol(const HotSpot *vm, uint64_t pool, uint64_t index);

/* With dots, as Java spells it. */
void java_class_name(const HotSpot *vm, uint64_t class, char *text, size_t size);
bool java_is_method(const HotSpot *vm, uint64_t method);

/* NO_BYTECODE if the pointer is not into the method's bytecodes. */
uint64_t java_bytecode_index(const HotSpot *vm, uint64_t method, uint64_t pointer);
Place java_place(const HotSpot *vm, PlaceKind kind, uint64_t pc, uint64_t method, uint64_t index);

/* java_code.c */

/* The CodeBlob that holds an address, or 0. */
uint64_t java_blob_at(const HotSpot *vm, uint64_t address);

/* Adds the places of a frame in that blob: one, and one more for each inlined method. */
void java_frame_places(const HotSpot *vm, uint64_t blob, const CallFrame *frame, Stack *stack);

#endif
