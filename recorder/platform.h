/* Telling the program's own code from its platform: the JVM, its class library and the C library.
 */
#ifndef RECORDER_PLATFORM_H
#define RECORDER_PLATFORM_H

#include "engine/engine.h"

bool platform_is_jvm(const Space *space);
bool platform_holds(const Space *space, uint64_t address);

/* Tells the runtime where the platform and its interpreter are. */
void platform_publish(Space *space);

#endif
