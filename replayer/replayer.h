/* Executes a recorded program again, checking it against its trace. */
#ifndef REPLAYER_REPLAYER_H
#define REPLAYER_REPLAYER_H

/* Returns the recording's exit status. Ends Reprise if the trace cannot be followed to its end. */
int replay_trace(const char *path);

#endif
