/* Telling the program's own code from its platform: the JVM, its class library and the C library.
 */
#ifndef RECORDER_PLATFORM_H
#define RECORDER_PLATFORM_H

#include "engine/symbols/symbols.h"

bool platform_is_jvm(const Space *space);
bool platform_holds(const Space *space, uint64_t address);

/* Whether generated code is one of HotSpot's stubs, or a method of its class library. */
bool platform_generated(Symbols *symbols, const Process *process, uint64_t pc);

/* Each tells the runtime. */
void platform_publish_bounds(Space *space);
void platform_find_interpreter(Symbols *symbols, const Process *process);

#endif
