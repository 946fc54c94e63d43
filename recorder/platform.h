/* Telling the program's own code from its platform: the JVM, its class library and the C library.
 */
#ifndef RECORDER_PLATFORM_H
#define RECORDER_PLATFORM_H

#include "engine/engine.h"

bool platform_is_jvm(const Space *space);
bool platform_holds(const Space *space, uint64_t address);

/* Each tells the runtime. */
void platform_publish_bounds(Space *space);
void platform_find_interpreter(const Process *process);

#endif
