/* The commands, and what they share. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "scheduler/scheduler.h"

#include <getopt.h>

#define REPRISE_VERSION "0.1.0"

typedef struct {
    const char *name;
    /* Takes the arguments from the command's name on, and returns the exit status. */
    int (*run)(int count, char **arguments);
    const char *usage;
    const char *summary;
    const char *details;
} Command;

extern const Command command_record;
extern const Command command_replay;
extern const Command command_hunt;
extern const Command command_shrink;
extern const Command command_rerun;
extern const Command command_bisect;
extern const Command command_show;
extern const Command command_debug;
extern const Command command_writes;
extern const Command command_core;
extern const Command command_shim;
extern const Command command_doctor;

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

/* By name, or by inode if both exist. */
bool is_same_file(const char *a, const char *b);

/* record.c: what `record` and `hunt` share. */

const Policy *parse_policy(const char *name);
bool parse_clock(const char *name); /* true for the virtual one */
uint64_t default_seed(void);
uint64_t default_cpus(void);

/* Fails unless they are options that every recording can have. The list ends with null. */
void check_record_options(char **words);

/* Says why the command did not start, and returns the exit status for that. */
int report_start_error(const char *command, int error);

/* $REPRISE_TRACE_DIR, or null for the current directory. */
const char *default_trace_directory(void);

#endif
