/* The options that choose a process and an event, for debug, core and writes. */
#ifndef CLI_FOCUS_H
#define CLI_FOCUS_H

#include "replayer/focus.h"

typedef struct {
    uint64_t process; /* each is 0 unless it was given */
    uint64_t event;
} FocusOptions;

enum { OPTION_AT = 256, OPTION_PROCESS, FIRST_OTHER_OPTION };

/* clang-format off */
#define FOCUS_OPTIONS \
    {"at", required_argument, NULL, OPTION_AT}, {"process", required_argument, NULL, OPTION_PROCESS}
/* clang-format on */

#define PROCESS_HELP \
    "  --process ID   as `show` lists it; by default that of the event, or the one that failed\n"

/* False if the option is another. */
bool take_focus_option(FocusOptions *options, int option);

#endif
