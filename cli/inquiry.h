/* What `shrink`, `rerun` and `bisect` share. */
#ifndef CLI_INQUIRY_H
#define CLI_INQUIRY_H

#include "cli/cli.h"
#include "cli/story.h"
#include "search/inquiry.h"

enum { OPTION_TIME = 256, OPTION_FAIL_ON, OPTION_CLOCK, OPTION_JSON, OPTION_OWN };

/* clang-format off */
#define INQUIRY_OPTIONS                                    \
    {"time", required_argument, NULL, OPTION_TIME},        \
    {"fail-on", required_argument, NULL, OPTION_FAIL_ON},  \
    {"clock", required_argument, NULL, OPTION_CLOCK},      \
    {"json", no_argument, NULL, OPTION_JSON}, HELP_OPTION, {0}
/* clang-format on */

#define INQUIRY_HELP                                                                          \
    "  --time D       for each search; by default 60s, or 150 runs' time if that is longer\n" \
    "  --fail-on RE   a line of output that matches is the failure; by default the hunt's\n"  \
    "  --clock C      real or virtual; by default the recorded one\n"                         \
    "  --json         print one object on stdout\n"

typedef struct {
    uint64_t time;
    const char *fail_on;
    const char *clock;
    bool as_json;
} InquiryOptions;

/* rerun.c */

void take_inquiry_option(InquiryOptions *options, int option);
Incident *load_incident(const char *trace, const InquiryOptions *options);

/* Such as "no: 0 of 212 runs failed, confidence 99%". */
char *finding_text(const Finding *finding);

/* Rounded down, as a new string; empty if there is no answer. */
char *confidence_text(const Finding *finding);
void print_other_failures(FILE *out, const Finding *finding);

/* minimise.c */

typedef enum { CHOOSE_BUILDS, CHOOSE_OPTIONS, CHOOSE_LISTED_OPTIONS, CHOOSE_LINES } Choosing;

int run_minimise(const char *trace, const InquiryOptions *options, Choosing choosing,
                 const char *file);

#endif
