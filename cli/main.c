/* Finds the command, and holds the help and the option parsing that all commands share. */
#include "base/lines.h"
#include "cli/cli.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const Command *const commands[] = {&command_record, &command_replay, &command_hunt,
                                          &command_shrink, &command_rerun,  &command_bisect,
                                          &command_show,   &command_debug,  &command_writes,
                                          &command_core,   &command_shim,   &command_doctor};

static const Command *command_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    fail("%s is not a command; see `reprise --help`", name);
}

static void print_overview(FILE *out)
{
    fputs("Reprise records a program's run and replays it exactly.\n\n", out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  reprise %-6s %-26s %s\n", commands[i]->name, commands[i]->usage,
                commands[i]->summary);
    fputs("\n`reprise COMMAND --help` gives its options. Status 125 means that Reprise itself "
          "failed.\n",
          out);
}

int next_option(int count, char **arguments, const char *shorts, const struct option *longs)
{
    int option = getopt_long(count, arguments, shorts, longs, NULL);
    const Command *command = command_named(arguments[0]);
    if (option == 'h') {
        printf("Usage: reprise %s %s\n%c%s.\n\n%s", command->name, command->usage,
               toupper(command->summary[0]), command->summary + 1, command->details);
        exit(EXIT_SUCCESS);
    }
    if (option == ':')
        fail("%s needs a value; see `reprise %s --help`", arguments[optind - 1], command->name);
    if (option == '?' && isgraph(optopt) && strncmp(arguments[optind - 1], "--", 2) != 0)
        fail("%s has no option -%c; see `reprise %s --help`", command->name, optopt, command->name);
    if (option == '?')
        fail("%s has no option %s; see `reprise %s --help`", command->name, arguments[optind - 1],
             command->name);
    return option;
}

const char *trace_argument(int count, char **arguments)
{
    if (count - optind != 1)
        fail("%s takes one TRACE; see `reprise %s --help`", arguments[0], arguments[0]);
    return arguments[optind];
}

uint64_t parse_number(const char *option, const char *text, uint64_t least, uint64_t most)
{
    char *end;
    errno = 0;
    uint64_t value = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || errno || value < least || value > most)
        fail("%s takes a whole number from %lu to %lu, not '%s'", option, least, most, text);
    return value;
}

uint64_t parse_duration(const char *option, const char *text)
{
    uint64_t duration = duration_of_text(text);
    if (duration)
        return duration;
    fail("%s takes a duration such as 500ms, 90s, 5m or 1h, not '%s'", option, text);
}

bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return strcmp(a, b) == 0 || (stat(a, &first) == 0 && stat(b, &second) == 0 &&
                                 first.st_dev == second.st_dev && first.st_ino == second.st_ino);
}

/* Or the trace could be opened as stderr. The command still finds them closed. */
static void occupy_standard_descriptors(void)
{
    int fd;
    do
        fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    while (fd >= 0 && fd <= STDERR_FILENO);
    if (fd >= 0)
        close(fd);
}

int main(int count, char **arguments)
{
    occupy_standard_descriptors();
    if (count < 2) {
        print_overview(stderr);
        return EXIT_REPRISE;
    }
    int status = EXIT_SUCCESS;
    if (strcmp(arguments[1], "--help") == 0 || strcmp(arguments[1], "-h") == 0)
        print_overview(stdout);
    else if (strcmp(arguments[1], "--version") == 0)
        puts("reprise " REPRISE_VERSION);
    else
        status = command_named(arguments[1])->run(count - 1, arguments + 1);
    must(fflush(stdout) || ferror(stdout) ? -1 : 0, "write to stdout");
    return status;
}
