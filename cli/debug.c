/* The commands that open a trace at one moment: debug and core. */
#include "replayer/gdb/debug.h"

#include "cli/cli.h"
#include "cli/focus.h"
#include "cli/print.h"
#include "replayer/core.h"

#include <unistd.h>

bool take_focus_option(FocusOptions *options, int option)
{
    if (option == OPTION_AT)
        options->event = parse_number("--at", optarg, 1, INT64_MAX);
    else if (option == OPTION_PROCESS)
        options->process = parse_number("--process", optarg, 1, INT32_MAX);
    return option == OPTION_AT || option == OPTION_PROCESS;
}

static uint64_t default_checkpoint_memory(void)
{
    return smaller((uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize() / 4, 8 * GIB);
}

static int run_debug(int count, char **arguments)
{
    enum { PORT = FIRST_OTHER_OPTION, MEMORY, NO_PORT = UINT16_MAX + 1 };
    static const struct option longs[] = {FOCUS_OPTIONS,
                                          {"port", required_argument, NULL, PORT},
                                          {"memory", required_argument, NULL, MEMORY},
                                          HELP_OPTION,
                                          {0}};
    int ours = 1;
    while (ours < count && strcmp(arguments[ours], "--") != 0)
        ours++;
    char **for_gdb = arguments + ours + (ours < count);
    FocusOptions wanted = {0};
    DebugOptions options = {.checkpoint_memory = default_checkpoint_memory()};
    uint64_t port = NO_PORT;
    for (int option; (option = next_option(ours, arguments, ":h", longs)) != -1;) {
        if (option == PORT)
            port = parse_number("--port", optarg, 0, UINT16_MAX);
        else if (!take_focus_option(&wanted, option))
            options.checkpoint_memory = parse_number("--memory", optarg, 0, INT32_MAX) * MIB;
    }
    options.path = trace_argument(ours, arguments);
    if (port != NO_PORT && *for_gdb)
        fail("with --port no gdb is started, so it takes no arguments for gdb");
    options.focus = focus_choose(options.path, wanted.process, wanted.event);
    if (port == NO_PORT)
        return debug_with_gdb(&options, for_gdb);
    debug_on_port(&options, (uint16_t)port);
    return EXIT_SUCCESS;
}

static int run_core(int count, char **arguments)
{
    static const struct option longs[] = {FOCUS_OPTIONS, HELP_OPTION, {0}};
    FocusOptions wanted = {0};
    const char *destination = NULL;
    for (int option; (option = next_option(count, arguments, ":ho:", longs)) != -1;)
        if (!take_focus_option(&wanted, option))
            destination = optarg;
    const char *path = trace_argument(count, arguments);
    if (!destination)
        fail("core needs a file to write: reprise core TRACE -o FILE");
    Focus focus = focus_choose(path, wanted.process, wanted.event);
    core_write(path, &focus, destination);
    notice("wrote process %lu at event %lu", focus.process, focus.chosen.event);
    return EXIT_SUCCESS;
}

const Command command_debug = {
    "debug", run_debug, "TRACE [-- GDB_ARGUMENT...]", "run gdb on the replay, forward and back",
    "  --at EVENT     where to open; by default at the failure, or else at the start\n" PROCESS_HELP
    "  --port N       start no gdb, but wait for one on 127.0.0.1:N; 0 picks a port\n"
    "  --memory MIB   for checkpoints; by default a quarter of this machine's, at most 8192\n"
    "\nExits with gdb's status.\n"};

const Command command_core = {
    "core", run_core, "TRACE -o FILE", "write an ELF core of one instant",
    "  -o FILE        where to write; replaces an existing file\n"
    "  --at EVENT     the instant; by default the failure, or else the last event\n" PROCESS_HELP};
