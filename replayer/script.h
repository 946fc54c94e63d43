/* Most system calls only give a result and write some memory. For a series of those, the runtime is
 * handed a script (arch/relay.h), and replays them all with one stop. */
#ifndef REPLAYER_SCRIPT_H
#define REPLAYER_SCRIPT_H

#include "engine/team.h"
#include "trace/reader.h"

/* From the event that the thread is running towards, and the records that the reader has next.
 * False if even that event needs the tracer. */
bool script_prepare(Team *team, const Engine *engine, const Record *event,
                    const TraceReader *reader);

/* The bytes of the script's next write or output, once the runtime has moved them. */
const void *script_next_data(Team *team, size_t size);

#endif
