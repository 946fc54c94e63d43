/* What to look at in a trace: one process, from one exec (or its fork) to the next (or its end). */
#ifndef REPLAYER_FOCUS_H
#define REPLAYER_FOCUS_H

#include "replayer/moment.h"

typedef struct {
    uint64_t process;
    Moment begin;
    Moment end;
    Moment chosen;   /* the event that was asked for, or else the failure, or else the end */
    bool is_chosen;  /* false if it is only the end */
    uint64_t thread; /* that stands out at `chosen`; it may be 0 */
    Moment failure;
    int signal; /* of the failure; 0 if there is no such moment */
} Focus;

/* Either of `process` and `event` may be 0, to follow from the other or from the failure. */
Focus focus_choose(const char *path, uint64_t process, uint64_t event);

/* False if no process maps any of these addresses before the focus ends. */
bool focus_may_map(const char *path, const Focus *focus, uint64_t start, uint64_t end);

#endif
