/* A job's first run is from scratch. It shows how long a run is, and where start-up ends. The
 * second stops there, if that is sound, and becomes the snapshot for all the rest.
 *
 * Each run is a process of its own, so that one that breaks down takes nothing with it. */
#include "search/job.h"

#include <fcntl.h>
#include <ftw.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define SCRATCH_PLACEHOLDER "{scratch}"
#define MAX_OUTPUT_JUDGED (256 * MIB)

enum {
    PASSING_MARGIN = 10,
    LEARNING_SHARE = 6, /* at most one part in this many of the time goes to finding sites */
    ARMED_SITE_BITS = 7,
    FEWEST_LIVELOCK_TICKS = 200000000
};

/* Until a run has passed, we know little of what is normal. */
static const HangLimits first_limits = {
    .time = 3600 * SECOND, .wakeups = 200000, .repeats = 32, .ticks = NEVER};

/* Shared among the job, its snapshot and its runs. */
typedef struct {
    uint64_t number; /* of the current run, among all of this shard's */
    uint64_t branch_after;
    bool has_passed;
    HangLimits needed;
    bool run_finished;
    bool run_reported;
    RecordResult result;
    Verdict verdict;
} Ledger;

typedef struct {
    const Job *job;
    Ledger *ledger;
    char *trace;
    char *scratch;
    Strings command;
} Runner;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

void remove_tree(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

char *job_trace_path(const char *workspace)
{
    return format_text("%s/run.trace", workspace);
}

static uint64_t current_seed(const Runner *runner)
{
    const HuntOptions *options = runner->job->options;
    return options->seed + runner->ledger->number * options->shards + options->shard;
}

static HangLimits current_limits(const Ledger *ledger)
{
    const HangLimits *needed = &ledger->needed;
    if (!ledger->has_passed)
        return first_limits;
    return (HangLimits){.time = larger(60 * SECOND, needed->time * PASSING_MARGIN),
                        .wakeups = larger(10000, needed->wakeups * PASSING_MARGIN),
                        .repeats = larger(4, smaller(needed->repeats * 2, first_limits.repeats)),
                        .ticks = larger(FEWEST_LIVELOCK_TICKS, needed->ticks * PASSING_MARGIN)};
}

/* The program's stdout and stderr, as one text; only the end of a flood. */
static char *read_output(void)
{
    uint64_t size = (uint64_t)lseek(STDOUT_FILENO, 0, SEEK_END);
    uint64_t judged = smaller(size, MAX_OUTPUT_JUDGED);
    char *output = allocate_zeroed(judged + 1);
    must(pread(STDOUT_FILENO, output, judged, (off_t)(size - judged)), "read the program's output");
    for (char *nul = output; (nul = memchr(nul, '\0', (size_t)(output + judged - nul)));)
        *nul = ' ';
    return output;
}

static void note_pass(Ledger *ledger)
{
    const HangLimits *used = &ledger->result.needed;
    HangLimits *needed = &ledger->needed;
    *needed =
        (HangLimits){larger(needed->time, used->time), larger(needed->wakeups, used->wakeups),
                     larger(needed->repeats, used->repeats), larger(needed->ticks, used->ticks)};
    ledger->has_passed = true;
}

static void describe_breakdown(RunReport *report, int status)
{
    char *output = read_output();
    const char *last = NULL;
    for (const char *at = output; (at = strstr(at, "reprise: ")); at++)
        last = at + strlen("reprise: ");
    if (WIFSIGNALED(status) || !last)
        last = WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it gave no reason";
    snprintf(report->message, sizeof report->message, "%.*s", (int)strcspn(last, "\n"), last);
    free(output);
}

/* Reaps the run, tells the hunt, and moves on. Ends the job when it is to make no more runs. */
static void conclude_run(const Runner *runner, pid_t run, uint64_t sites)
{
    const Job *job = runner->job;
    Ledger *ledger = runner->ledger;
    int status = 0;
    waitpid(run, &status, 0);
    if (!ledger->run_reported) { /* by a snapshot, which made runs of its own */
        RunReport report = {job->index, current_seed(runner), ledger->verdict,
                            sites,      ledger->result.error, !ledger->run_finished,
                            ""};
        if (report.broke_down)
            describe_breakdown(&report, status);
        else if (report.verdict.kind == FAILURE_NONE)
            note_pass(ledger);
        char answer;
        if (!write_fully(job->reports, &report, sizeof report) || report.broke_down ||
            report.start_error ||
            (report.verdict.kind != FAILURE_NONE && read(job->answers, &answer, 1) != 1))
            ledger->number = job->options->runs;
        ledger->number = saturating_add(ledger->number, job->options->jobs);
    }
    if (ledger->number < job->options->runs)
        return;
    ledger->run_reported = true;
    _exit(EXIT_SUCCESS);
}

static void prepare_run(const Runner *runner, off_t output_size)
{
    runner->ledger->run_finished = runner->ledger->run_reported = false;
    must(ftruncate(STDOUT_FILENO, output_size), "empty the program's output");
    remove_tree(runner->scratch);
    must(mkdir(runner->scratch, 0700), "create a scratch directory");
}

/* Mostly holds, with few or many sites armed; sometimes random turns, which suit hot loops. */
static Branch choose_branch(const Runner *runner, bool seeks_sites)
{
    uint64_t random = ~current_seed(runner);
    return (Branch){.policy = random_below(&random, 8) ? &policy_hold : &policy_random,
                    .seed = current_seed(runner),
                    .hang_limits = current_limits(runner->ledger),
                    .seeks_sites = seeks_sites,
                    .armed_sites = random_magnitude(&random, ARMED_SITE_BITS)};
}

/* Returns only in the runs. */
static void make_runs_from_snapshot(void *context, Recorder *recorder)
{
    const Runner *runner = context;
    off_t output_size = lseek(STDOUT_FILENO, 0, SEEK_END);
    uint64_t started_at = wall_now();
    uint64_t learning_time = 0;
    uint64_t sites = 0;
    do {
        uint64_t run_started_at = wall_now();
        Branch branch =
            choose_branch(runner, learning_time * LEARNING_SHARE <= run_started_at - started_at);
        prepare_run(runner, output_size);
        pid_t run = recorder_branch(recorder, &branch);
        if (!run)
            return;
        sites = larger(sites, recorder_site_count(recorder));
        conclude_run(runner, run, sites);
        learning_time += branch.seeks_sites ? wall_now() - run_started_at : 0;
    } while (recorder_rewind(recorder));
    runner->ledger->branch_after = 0;
    runner->ledger->run_reported = true;
    _exit(EXIT_SUCCESS);
}

static int open_trace(void *context, const char **path)
{
    *path = ((const Runner *)context)->trace;
    return (int)must(open(*path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), "create a trace");
}

static _Noreturn void run_from_scratch(Runner *runner, bool is_first)
{
    Ledger *ledger = runner->ledger;
    Branch branch = choose_branch(runner, false);
    bool may_branch = ledger->branch_after != 0;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    ledger->result = record_command(
        &(RecordOptions){.command = runner->command.items,
                         .policy = is_first || may_branch ? &policy_fair : branch.policy,
                         .seed = branch.seed,
                         .cpus = runner->job->options->cpus,
                         .virtual_clock = true,
                         .hang_limits = &branch.hang_limits,
                         .open_trace = open_trace,
                         .branch = may_branch ? make_runs_from_snapshot : NULL,
                         .branch_after = ledger->branch_after,
                         .context = runner});
    char *output = read_output();
    if (!ledger->result.error)
        ledger->verdict = judge_run(ledger->result.exit_status, output,
                                    runner->job->options->fail_on, runner->trace);
    free(output);
    ledger->run_finished = true;
    _exit(EXIT_SUCCESS);
}

static char *with_scratch(const char *word, const char *scratch)
{
    const char *found = strstr(word, SCRATCH_PLACEHOLDER);
    if (!found)
        return format_text("%s", word);
    char *rest = with_scratch(found + strlen(SCRATCH_PLACEHOLDER), scratch);
    char *whole = format_text("%.*s%s%s", (int)(found - word), word, scratch, rest);
    free(rest);
    return whole;
}

static void capture_streams(void)
{
    int input = (int)must(open("/dev/null", O_RDONLY), "open /dev/null");
    int output = (int)must(memfd_create("output", 0), "hold the program's output");
    fcntl(output, F_SETFL, O_APPEND);
    dup2(input, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    close(input);
    close(output);
}

void job_main(const Job *job)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    capture_streams();
    Runner runner = {.job = job,
                     .trace = job_trace_path(job->workspace),
                     .scratch = format_text("%s/scratch", job->workspace)};
    runner.ledger =
        mmap(NULL, sizeof(Ledger), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    must(runner.ledger == MAP_FAILED ? -1 : 0, "share memory with the runs");
    runner.ledger->number = job->index;
    for (char *const *word = job->options->command; *word; word++)
        VECTOR_PUSH(runner.command, with_scratch(*word, runner.scratch));
    VECTOR_PUSH(runner.command, NULL);
    for (bool is_first = true;; is_first = false) {
        prepare_run(&runner, 0);
        pid_t run = (pid_t)must(fork(), "start a run");
        if (!run)
            run_from_scratch(&runner, is_first);
        conclude_run(&runner, run, 0);
        /* A run that was offered a snapshot and went on to its end found it unsound. */
        runner.ledger->branch_after = is_first ? runner.ledger->result.first_own_start : 0;
    }
}
