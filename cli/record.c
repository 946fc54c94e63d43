/* `reprise record` and `reprise replay`. */
#include "cli/cli.h"
#include "cli/story.h"
#include "recorder/recorder.h"
#include "replayer/replayer.h"
#include "trace/header.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <strings.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { FEWEST_DEFAULT_CPUS = 4, PRIVATE_MODE = 0600 };

typedef struct {
    const char *given;
    const char *command;
    char *chosen;
    bool is_quiet;
    bool only_failing;
} Destination;

const char *default_trace_directory(void)
{
    const char *directory = getenv("REPRISE_TRACE_DIR");
    return directory && *directory ? directory : NULL;
}

/* COMMAND-DATE-TIME-RANDOM.trace, created only if it is new. */
static int create_new_trace(Destination *destination)
{
    const char *directory = default_trace_directory();
    char stem[48];
    snprintf(stem, sizeof stem, "%s", basename(destination->command));
    for (char *letter = stem; *letter; letter++)
        if (!isalnum((unsigned char)*letter))
            *letter = '_';
    char stamp[32];
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime(&(time_t){time(NULL)}));
    destination->chosen = format_text("%s%s%s-%s-XXXXXX.trace", directory ? directory : "",
                                      directory ? "/" : "", stem, stamp);
    int fd = mkostemps(destination->chosen, (int)strlen(".trace"), O_CLOEXEC);
    if (fd < 0)
        fail("cannot create a trace in %s: %s", directory ? directory : "the current directory",
             strerror(errno));
    if (!destination->is_quiet && !destination->only_failing)
        notice("recording to %s", destination->chosen);
    return fd;
}

/* Made private before it is emptied, so that a file we cannot protect is not lost either. */
static int replace_trace(const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, PRIVATE_MODE);
    struct stat status;
    bool usable = fd >= 0 && fstat(fd, &status) == 0;
    if (usable && S_ISREG(status.st_mode))
        usable = fchmod(fd, PRIVATE_MODE) == 0 && (!status.st_size || ftruncate(fd, 0) == 0);
    if (!usable)
        fail("cannot create the trace %s: %s", path, strerror(errno));
    return fd;
}

static int open_trace(void *context, const char **path)
{
    Destination *destination = context;
    int fd = destination->given ? replace_trace(destination->given) : create_new_trace(destination);
    *path = destination->given ? destination->given : destination->chosen;
    return fd;
}

const Policy *parse_policy(const char *name)
{
    const Policy *policy = policy_named(name);
    if (policy)
        return policy;
    notice("there is no policy '%s'; these are the choices:", name);
    for (const Policy *const *known = policies; *known; known++)
        fprintf(stderr, "  %-8s %s\n", (*known)->name, (*known)->summary);
    exit(EXIT_REPRISE);
}

bool parse_clock(const char *name)
{
    if (strcasecmp(name, "virtual") != 0 && strcasecmp(name, "real") != 0)
        fail("--clock takes real or virtual, not '%s'", name);
    return strcasecmp(name, "virtual") == 0;
}

uint64_t default_seed(void)
{
    uint32_t seed; /* short enough to type again */
    must(getrandom(&seed, sizeof seed, 0), "get a random seed");
    return seed;
}

uint64_t default_cpus(void)
{
    uint64_t cpus = (uint64_t)must(sysconf(_SC_NPROCESSORS_ONLN), "count the processors");
    return smaller(larger(cpus, FEWEST_DEFAULT_CPUS), MAX_CPUS);
}

int report_start_error(const char *command, int error)
{
    notice("cannot run %s: %s", command, strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
}

static void follow_schedule(const char *path, Schedule *schedule, RecordOptions *options)
{
    if (options->policy->site_bits)
        fail("--schedule goes with --policy fair or random, not %s", options->policy->name);
    *schedule = schedule_load(path);
    Trial *trial = allocate_zeroed(sizeof *trial);
    trial->patience = trial->most_visits = NEVER;
    VECTOR_EACH (step, schedule->steps)
        trial->steps[trial->count++] = *step;
    options->spots = &schedule->spots;
    options->trial = trial;
}

typedef struct {
    RecordOptions options;
    Destination destination;
    HangLimits limits;
    const char *schedule_path;
} Request;

static void parse_record_options(int count, char **arguments, Request *request)
{
    enum { SEED = 256, POLICY, SCHEDULE, CPUS, CLOCK, HANG_AFTER, CHECKSUM, ONLY_FAILING, QUIET };
    static const struct option longs[] = {{"seed", required_argument, NULL, SEED},
                                          {"policy", required_argument, NULL, POLICY},
                                          {"schedule", required_argument, NULL, SCHEDULE},
                                          {"cpus", required_argument, NULL, CPUS},
                                          {"clock", required_argument, NULL, CLOCK},
                                          {"hang-after", required_argument, NULL, HANG_AFTER},
                                          {"checksum", no_argument, NULL, CHECKSUM},
                                          {"only-failing", no_argument, NULL, ONLY_FAILING},
                                          {"quiet", no_argument, NULL, QUIET},
                                          HELP_OPTION,
                                          {0}};
    *request =
        (Request){.options = {.policy = policies[0],
                              .seed = default_seed(),
                              .cpus = default_cpus(),
                              .open_trace = open_trace,
                              .context = &request->destination},
                  .limits = {.wakeups = NEVER, .repeats = 2, .work = NEVER, .spinning = NEVER}};
    RecordOptions *options = &request->options;
    for (int option; (option = next_option(count, arguments, "+:ho:", longs)) != -1;) {
        if (option == 'o')
            request->destination.given = optarg;
        else if (option == SEED)
            options->seed = parse_number("--seed", optarg, 0, INT64_MAX);
        else if (option == POLICY)
            options->policy = parse_policy(optarg);
        else if (option == SCHEDULE)
            request->schedule_path = optarg;
        else if (option == CPUS)
            options->cpus = parse_number("--cpus", optarg, 1, MAX_CPUS);
        else if (option == CHECKSUM)
            options->checksums = true;
        else if (option == ONLY_FAILING)
            request->destination.only_failing = true;
        else if (option == QUIET)
            request->destination.is_quiet = true;
        else if (option == HANG_AFTER)
            request->limits.time = parse_duration("--hang-after", optarg);
        else
            options->virtual_clock = parse_clock(optarg);
    }
    options->hang_limits = request->limits.time ? &request->limits : NULL;
    if (request->destination.given && request->destination.only_failing)
        fail("--only-failing names its own traces, so that a run that passes replaces none; set "
             "REPRISE_TRACE_DIR instead of -o");
}

void check_record_options(char **words)
{
    Strings line = {0};
    VECTOR_PUSH(line, "record");
    for (; *words; words++)
        VECTOR_PUSH(line, *words);
    Request request;
    optind = 0;
    parse_record_options((int)line.count, line.items, &request);
    if ((size_t)optind < line.count)
        fail("%s is not an option of record", line.items[optind]);
    if (request.destination.given)
        fail("with -o, each run would replace the last one's trace; set REPRISE_TRACE_DIR instead");
    VECTOR_FREE(line);
}

static void report_trace(const Destination *destination, bool has_failed)
{
    if (destination->chosen && has_failed && (destination->is_quiet || destination->only_failing))
        notice("the trace is %s", destination->chosen);
    else if (destination->chosen && destination->only_failing)
        unlink(destination->chosen);
}

static int run_record(int count, char **arguments)
{
    Request request;
    parse_record_options(count, arguments, &request);
    RecordOptions *options = &request.options;
    if (optind == count)
        fail("record needs a command to run: reprise record -- COMMAND...");
    options->command = arguments + optind;
    request.destination.command = arguments[optind];
    Schedule schedule = {0};
    if (request.schedule_path)
        follow_schedule(request.schedule_path, &schedule, options);
    RecordResult result = record_command(options);
    if (request.schedule_path && !result.error)
        report_missed_steps(request.schedule_path, &schedule.spots, options->trial);
    schedule_free(&schedule);
    free(options->trial);
    report_trace(&request.destination, result.exit_status != 0);
    free(request.destination.chosen);
    if (result.error)
        return report_start_error(request.destination.command, result.error);
    if (result.hung)
        notice("the command hung, and was ended; `reprise show` says who waits for what");
    return result.exit_status;
}

static int run_replay(int count, char **arguments)
{
    next_option(count, arguments, ":h", (const struct option[]){HELP_OPTION, {0}});
    return replay_trace(trace_argument(count, arguments));
}

const Command command_record = {
    "record", run_record, "[OPTION...] -- COMMAND...", "run COMMAND and write its trace",
    "  -o TRACE       where to write; by default a new *.trace in $REPRISE_TRACE_DIR or here\n"
    "  --seed N       picks the schedule and the process ids; random by default\n"
    "  --policy P     fair (default), random, hold, pct, pos or chaos\n"
    "  --schedule FILE  force these steps, such as: hold worker in Cache.evict until main blocks\n"
    "  --cpus N       processors that the program sees; by default this machine's, at least 4\n"
    "  --clock C      real (default) follows the wall; virtual skips idle time and repeats\n"
    "  --hang-after D end the run, with status 124, if it makes no progress for this long\n"
    "  --only-failing delete the trace if the status is 0\n"
    "  --quiet        name the trace only if the status is not 0\n"
    "  --checksum     hash memory at intervals, so that replay finds a divergence sooner\n"
    "\nExits with COMMAND's status. A trace holds the environment and all that the program "
    "read.\n"};

const Command command_replay = {
    "replay", run_replay, "TRACE", "execute the recorded run again, exactly",
    "Prints the program's stdout and stderr, and exits with its status.\n"};
