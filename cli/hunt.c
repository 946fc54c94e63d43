/* `reprise hunt`: its options and its progress line. */
#include "cli/cli.h"
#include "cli/print.h"

#include <errno.h>
#include <unistd.h>

enum { MAX_JOBS = 1024, MAX_SHARDS = 1 << 20 };

static void show_progress(const HuntResult *result, bool is_last)
{
    static double last_shown;
    bool is_live = isatty(STDERR_FILENO);
    if (is_live && is_last)
        fputs("\r\033[K", stderr);
    if (is_last || result->seconds - last_shown < (is_live ? 0.2 : 10))
        return;
    last_shown = result->seconds;
    fprintf(stderr, "%sreprise: %.0f s, %lu runs (%.1f a second), %lu sites, %zu failures%s",
            is_live ? "\r" : "", result->seconds, result->runs,
            (double)result->runs / result->seconds, result->sites, result->failures.count,
            is_live ? "\033[K" : "\n");
}

/* Shards are numbered from 1, or from 0: share N is share 0. */
static void parse_shard(char *text, HuntOptions *options)
{
    char *count = strchr(text, '/');
    if (!count)
        fail("--shard takes I/N, such as 2/8, not '%s'", text);
    *count++ = '\0';
    options->shards = parse_number("the N of --shard", count, 1, MAX_SHARDS);
    options->shard = parse_number("the I of --shard", text, 0, options->shards) % options->shards;
}

typedef struct {
    void (*write)(FILE *out, const HuntResult *result);
    const char *path;
    FILE *file;
} Report;

/* Opened before the search, so that a bad path does not waste it; emptied only after. */
static void open_report(Report *report)
{
    if (report->path && !(report->file = fopen(report->path, "ae")))
        fail("cannot create %s: %s", report->path, strerror(errno));
}

static void write_report(const Report *report, const HuntResult *result)
{
    if (!report->path)
        return;
    if (ftruncate(fileno(report->file), 0) < 0 && errno != EINVAL)
        fail("cannot write %s: %s", report->path, strerror(errno));
    report->write(report->file, result);
    if (fclose(report->file) != 0)
        fail("cannot write %s: %s", report->path, strerror(errno));
}

static void start_from(const char *trace, HuntOptions *options)
{
    static Guide guide;
    guide = guide_load(trace);
    TraceHeader *header = &guide.header;
    hunt_adopt_header(trace, header);
    options->command_directory = header->directory;
    options->guide = &guide;
    options->command = header->arguments.items;
    options->environment = header->environment.items;
    options->cpus = header->cpus;
}

static int run_hunt(int count, char **arguments)
{
    enum {
        TIME = 256,
        RUNS,
        SEED,
        JOBS,
        SHARD,
        POLICY,
        FROM,
        KEEP_GOING,
        FAIL_ON,
        TAP,
        JUNIT,
        JSON
    };
    static const struct option longs[] = {{"time", required_argument, NULL, TIME},
                                          {"runs", required_argument, NULL, RUNS},
                                          {"seed", required_argument, NULL, SEED},
                                          {"jobs", required_argument, NULL, JOBS},
                                          {"shard", required_argument, NULL, SHARD},
                                          {"policy", required_argument, NULL, POLICY},
                                          {"from", required_argument, NULL, FROM},
                                          {"keep-going", no_argument, NULL, KEEP_GOING},
                                          {"fail-on", required_argument, NULL, FAIL_ON},
                                          {"tap", required_argument, NULL, TAP},
                                          {"junit", required_argument, NULL, JUNIT},
                                          {"json", no_argument, NULL, JSON},
                                          HELP_OPTION,
                                          {0}};
    HuntOptions options = {.directory = default_trace_directory(),
                           .runs = NEVER,
                           .seed = NEVER,
                           .jobs = hunt_usable_cores(),
                           .shards = 1,
                           .cpus = default_cpus(),
                           .progress = show_progress};
    Report tap = {.write = report_as_tap}, junit = {.write = report_as_junit};
    bool as_json = false;
    const char *from = NULL;
    for (int option; (option = next_option(count, arguments, "+:ho:", longs)) != -1;) {
        if (option == 'o')
            options.directory = optarg;
        else if (option == TIME)
            options.time = parse_duration("--time", optarg);
        else if (option == RUNS)
            options.runs = parse_number("--runs", optarg, 1, INT64_MAX);
        else if (option == SEED)
            options.seed = parse_number("--seed", optarg, 0, INT64_MAX / 2);
        else if (option == JOBS)
            options.jobs = parse_number("--jobs", optarg, 1, MAX_JOBS);
        else if (option == SHARD)
            parse_shard(optarg, &options);
        else if (option == POLICY)
            options.policy = parse_policy(optarg);
        else if (option == FROM)
            from = optarg;
        else if (option == FAIL_ON)
            options.fail_on = fail_pattern_compile(optarg);
        else if (option == TAP || option == JUNIT)
            (option == TAP ? &tap : &junit)->path = optarg;
        else
            *(option == JSON ? &as_json : &options.keep_going) = true;
    }
    if (!from == (optind == count))
        fail("hunt needs %s: reprise hunt -- COMMAND..., or reprise hunt --from TRACE",
             from ? "either a command or a trace, not both" : "a command to run");
    options.command = arguments + optind;
    if (from)
        start_from(from, &options);
    options.directory = options.directory ? options.directory : ".";
    if (options.seed == NEVER) /* shards must agree on where the seeds start */
        options.seed = options.shards > 1 ? 0 : default_seed();
    open_report(&tap);
    open_report(&junit);

    HuntResult result = hunt(&options);
    if (result.start_error)
        return report_start_error(options.command[0], result.start_error);
    report_as_text(stderr, &result);
    if (as_json)
        report_as_json(&result);
    write_report(&tap, &result);
    write_report(&junit, &result);
    int status = result.failures.count ? 1 : result.runs && !result.broke_down ? 0 : EXIT_REPRISE;
    if (!result.runs && !result.broke_down)
        notice("no run reached its end; give the search more --time");
    hunt_result_free(&result);
    fail_pattern_free(&options.fail_on);
    return status;
}

const Command command_hunt = {
    "hunt", run_hunt, "[OPTION...] -- COMMAND...", "try schedules until COMMAND fails",
    "  -o DIR         where to keep a trace of each distinct failure\n"
    "  --time D       how long to search; by default 60s, or 20 runs' time if that is longer\n"
    "  --runs N       how many runs to make at most\n"
    "  --seed N       the first run's seed; random by default\n"
    "  --jobs N       runs at a time; by default one for each core\n"
    "  --shard I/N    take the Ith of N shares of the seeds\n"
    "  --policy P     use only this one of record's policies; by default a mix\n"
    "  --from TRACE   in place of COMMAND: run the recorded one, and vary its schedule\n"
    "  --keep-going   do not stop at the first failure\n"
    "  --fail-on RE   a line of output that matches this is a failure too\n"
    "  --tap FILE, --junit FILE, --json    reports for machines\n"
    "\n{scratch} in COMMAND stands for a directory of each run's own.\n"
    "Exits with 1 if it found a failure, and 0 if not.\n"};
