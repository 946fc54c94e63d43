/* HotSpot's methods and code, read from outside: the VM does nothing for us, so it may be wedged.
 * Any of its pointers may be corrupt, and every walk has a bound. */
#ifndef ENGINE_SYMBOLS_HOTSPOT_H
#define ENGINE_SYMBOLS_HOTSPOT_H

#include "engine/symbols/symbols.h"
#include "engine/symbols/vm_structs.h"

/* java_methods.c */

void java_symbol_text(const HotSpot *vm, uint64_t symbol, char *text, size_t size);

/* The symbol at this index of a constant pool. */
uint64_t java_pool_symbol(const HotSpot *vm, uint64_t pool, uint64_t index);

/* With dots, as Java spells it. */
void java_class_name(const HotSpot *vm, uint64_t class, char *text, size_t size);
bool java_is_class(const HotSpot *vm, uint64_t class);
bool java_is_method(const HotSpot *vm, uint64_t method);

/* NO_BYTECODE if the pointer is not into the method's bytecodes. */
uint64_t java_bytecode_index(const HotSpot *vm, uint64_t method, uint64_t pointer);
Place java_place(const HotSpot *vm, PlaceKind kind, uint64_t pc, uint64_t method, uint64_t index);

/* java_code.c */

/* The CodeBlob that holds an address, or 0. */
uint64_t java_blob_at(const HotSpot *vm, uint64_t address);

/* Adds the places of a frame in that blob: one, and one more for each inlined method. */
void java_frame_places(const HotSpot *vm, uint64_t blob, const CallFrame *frame, Stack *stack);

/* Fills in a stretch from its start, if the blob is a compiled method. */
void java_stretch(const HotSpot *vm, uint64_t blob, Stretch *stretch);

/* As arch_guess_callers. A guess that is not certain needs checking. */
size_t java_guess_callers(const HotSpot *vm, uint64_t blob, const CallFrame *frame,
                          CallFrame guesses[FRAME_MAX_GUESSES], bool *is_certain);
bool java_can_return_to(const HotSpot *vm, uint64_t blob, const CallFrame *frame);

/* java_objects.c. Each gives 0 or nothing for what is not an object. */

uint64_t java_class_of(const HotSpot *vm, uint64_t object);

/* The object that an instance field refers to; 0 if there is no such field. */
uint64_t java_reference(const HotSpot *vm, uint64_t object, const char *field);

/* The object that a field of one of the VM's structures refers to. */
uint64_t java_object_in(const HotSpot *vm, uint64_t structure, VmFact field);
void java_string_text(const HotSpot *vm, uint64_t string, char *text, size_t size);

/* Its class's name; for a Class object, that of the class that it stands for. */
void java_describe(const HotSpot *vm, uint64_t object, char *text, size_t size);

/* java_threads.c */

typedef struct {
    uint64_t address; /* of the VM's own structure */
    uint64_t id;
    uint64_t object;   /* its java.lang.Thread */
    uint64_t owner_id; /* what monitors call it, since JDK 24 */
    Range stack;
} JavaThread;

typedef VECTOR(JavaThread) JavaThreads;

JavaThreads java_threads(const HotSpot *vm);
const JavaThread *java_thread_by_id(const JavaThreads *threads, int32_t id);
Blocker java_blocker(const HotSpot *vm, const JavaThreads *threads, const JavaThread *thread,
                     const Stack *stack, uint64_t stack_pointer);

#endif
