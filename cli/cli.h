/* The commands, and what they share. Each takes the arguments from its own name on, and returns
 * the exit status. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "base/base.h"

#include <getopt.h>

#define REPRISE_VERSION "0.1.0"

int command_record(int count, char **arguments);
int command_replay(int count, char **arguments);
int command_hunt(int count, char **arguments);
int command_show(int count, char **arguments);
int command_doctor(int count, char **arguments);

/* getopt_long, but an unknown or incomplete option ends Reprise, and --help prints the command's
 * help. `shorts` must begin with ':', after any '+'. Returns -1 after the last option. */
int next_option(int count, char **arguments, const char *shorts, const struct option *longs);
#define HELP_OPTION                    \
    {                                  \
        "help", no_argument, NULL, 'h' \
    }

/* The one argument that is left after the options. */
const char *trace_argument(int count, char **arguments);
uint64_t parse_number(const char *option, const char *text, uint64_t least, uint64_t most);
uint64_t parse_duration(const char *option, const char *text);

/* record.c: what `record` and `hunt` share. */

uint64_t default_seed(void);
uint64_t default_cpus(void);

/* Says why the command did not start, and returns the exit status for that. */
int report_start_error(const char *command, int error);

/* $REPRISE_TRACE_DIR, or null for the current directory. */
const char *default_trace_directory(void);

#endif
