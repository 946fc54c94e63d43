/* An ELF core file of one instant of a replay. */
#ifndef REPLAYER_CORE_H
#define REPLAYER_CORE_H

#include "replayer/focus.h"

/* Dumps the process at its chosen moment. `destination` is replaced only by a whole core. */
void core_write(const char *path, const Focus *focus, const char *destination);

#endif
