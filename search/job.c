/* A job's runs begin alike, under one seed, and take their own courses from a branch point.
 * The job stops a run there, or as near before as is sound, and forks the rest from it.
 *
 * Each run is a process of its own, so that one that breaks down takes nothing with it. */
#include "search/job.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

#define MAX_OUTPUT_JUDGED (256 * MIB)

/* Shared among the job, its snapshot and its runs. */
typedef struct {
    uint64_t number; /* of the current run, among all of this shard's */
    Plan plan;
    HangLimits limits; /* of the current run */
    bool run_finished;
    bool run_reported;
    RecordResult result;
    Verdict verdict;
    SiteBook book;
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
    (void)status, (void)type;
    if (place->level)
        remove(path);
    return 0;
}

void empty_directory(const char *path)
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
    if (options->trial)
        return options->trial->seed;
    return options->seed + runner->ledger->number * options->shards + options->shard;
}

char *job_read_output(int fd)
{
    uint64_t size = (uint64_t)lseek(fd, 0, SEEK_END);
    uint64_t judged = smaller(size, MAX_OUTPUT_JUDGED);
    char *output = allocate_zeroed(judged + 1);
    must(pread(fd, output, judged, (off_t)(size - judged)), "read the program's output");
    for (char *nul = output; (nul = memchr(nul, '\0', (size_t)(output + judged - nul)));)
        *nul = ' ';
    return output;
}

static void describe_breakdown(RunReport *report, int status)
{
    char *output = job_read_output(STDOUT_FILENO);
    const char *last = NULL;
    for (const char *at = output; (at = strstr(at, "reprise: ")); at++)
        last = at + strlen("reprise: ");
    if (WIFSIGNALED(status) || !last)
        last = WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it gave no reason";
    snprintf(report->message, sizeof report->message, "%.*s", (int)strcspn(last, "\n"), last);
    free(output);
}

/* Returns whether the hunt wants more runs. */
static bool report_run(const Runner *runner, int status)
{
    const Job *job = runner->job;
    const Ledger *ledger = runner->ledger;
    RunReport report = {job->index,
                        current_seed(runner),
                        ledger->verdict,
                        ledger->book.count,
                        ledger->result.error,
                        !ledger->run_finished,
                        ledger->verdict.kind != FAILURE_NONE || job->options->trial ||
                            job->is_scout,
                        ""};
    if (report.broke_down)
        describe_breakdown(&report, status);
    char answer;
    return write_fully(job->reports, &report, sizeof report) && !report.broke_down &&
           !report.start_error && (!report.awaits_answer || read(job->answers, &answer, 1) == 1);
}

/* Returns whether the scout must make another run. */
static bool keep_scouting(const Runner *runner)
{
    Ledger *ledger = runner->ledger;
    Scouting *scouting = runner->job->scouting;
    const Phases *phases = &ledger->result.phases;
    const Guide *guide = runner->job->options->guide;
    ledger->plan.point_count = guide ? guide->point_count : phases->count;
    for (size_t i = 0; i < ledger->plan.point_count; i++)
        ledger->plan.points[i] = guide ? guide->points[i] : phases->starts[i];
    ledger->plan.last_start = phases->last_start;
    scouting->steps_followed += ledger->result.steps_followed;
    scouting->plan = ledger->plan;
    return !ledger->number && scouting->claim_count && runner->job->options->jobs > 1;
}

/* On the real clock, a longer wait for a hang than the recorded one costs real time. */
static void note_pass(const Runner *runner)
{
    const HuntOptions *options = runner->job->options;
    Plan *plan = &runner->ledger->plan;
    plan_note_pass(plan, &runner->ledger->result);
    if (options->real_clock && options->first_limits)
        plan->limits.time = smaller(plan->limits.time, options->first_limits->time);
}

/* The first trial serves as the scout, and the rest all branch at the first phase. */
static void note_trial(const Runner *runner, bool was_forked)
{
    Ledger *ledger = runner->ledger;
    if (!ledger->plan.point_count)
        keep_scouting(runner);
    if (!was_forked && ledger->result.last_sound_call)
        ledger->plan.fork_before = ledger->result.last_sound_call;
    ledger->plan.branch_work = larger(ledger->plan.branch_work, ledger->result.work_at_branch);
    ledger->plan.opening_seed = runner->job->options->seed;
}

/* Reaps the run, tells the hunt, and moves on. Ends the job when it is to make no more runs.
 * Returns whether the next run branches where this one did. */
static bool conclude_run(const Runner *runner, pid_t run, bool was_forked)
{
    const Job *job = runner->job;
    Ledger *ledger = runner->ledger;
    int status = 0;
    waitpid(run, &status, 0);
    bool stays = false;
    if (!ledger->run_reported) { /* by a snapshot, which made runs of its own */
        if (ledger->run_finished && ledger->verdict.kind == FAILURE_NONE)
            note_pass(runner);
        const Trial *trial = job->options->trial;
        bool goes_on = !job->is_scout || keep_scouting(runner);
        if (trial)
            note_trial(runner, was_forked);
        else
            stays = !job->is_scout && plan_note_work(&ledger->plan, &ledger->result, was_forked);
        goes_on &= report_run(runner, status);
        stays |= trial && !trial->is_from_start; /* by now it is the next */
        ledger->number = goes_on ? saturating_add(ledger->number, job->stride) : NEVER;
    }
    if (ledger->number < job->options->runs)
        return stays;
    ledger->run_reported = true;
    _exit(EXIT_SUCCESS);
}

static void prepare_run(const Runner *runner, off_t output_size)
{
    runner->ledger->run_finished = runner->ledger->run_reported = false;
    const HuntOptions *options = runner->job->options;
    Ledger *ledger = runner->ledger;
    ledger->limits =
        options->trial ? plan_limits(&ledger->plan, options->trial) : ledger->plan.limits;
    ledger->limits.skips_dump |= options->on_run != NULL;
    must(ftruncate(STDOUT_FILENO, output_size), "empty the program's output");
    /* The directory itself stays, because a snapshot may be in it. */
    empty_directory(runner->scratch);
    must(mkdir(runner->scratch, 0700) && errno != EEXIST ? -1 : 0, "create a scratch directory");
}

static Course next_course(void *context)
{
    const Runner *runner = context;
    if (runner->job->options->trial)
        return (Course){.policy = &policy_fair, .seed = current_seed(runner)};
    return plan_course(&runner->ledger->plan, &runner->ledger->book, current_seed(runner),
                       runner->job->options->policy);
}

/* Returns only in the runs. */
static void make_runs_from_snapshot(void *context, Recorder *recorder)
{
    const Runner *runner = context;
    off_t output_size = lseek(STDOUT_FILENO, 0, SEEK_END);
    for (bool stays = true; stays; stays = stays && recorder_rewind(recorder)) {
        prepare_run(runner, output_size);
        pid_t run = recorder_fork(recorder);
        if (!run)
            return;
        stays = conclude_run(runner, run, true);
    }
    runner->ledger->run_reported = true;
    _exit(EXIT_SUCCESS);
}

static void note_claim(void *context, const char *name)
{
    const Runner *runner = context;
    Scouting *scouting = runner->job->scouting;
    if (!runner->job->is_scout || strstr(name, runner->job->workspace))
        return;
    uint64_t digest = XXH3_64bits(name, strlen(name));
    bool is_known = false;
    for (size_t i = 0; i < scouting->claim_count; i++)
        is_known |= scouting->claims[i] == digest;
    if (runner->ledger->number && is_known)
        snprintf(scouting->fixed_name, sizeof scouting->fixed_name, "%s", name);
    else if (!runner->ledger->number && !is_known && scouting->claim_count < MAX_CLAIMS)
        scouting->claims[scouting->claim_count++] = digest;
}

/* A hunt stops at its first failure, so the number of that run is what it knows of the rate. */
static void add_notes(void *context, TraceWriter *trace)
{
    const Runner *runner = context;
    const HuntOptions *options = runner->job->options;
    const char *pattern = options->fail_on.text;
    if (pattern)
        writer_append(trace,
                      &(Record){.kind = RECORD_FAIL_ON, .data = pattern, .size = strlen(pattern)});
    const Rate own[STAGES] = {
        [STAGE_WIDE] = {!options->guide && !options->policy, runner->ledger->number + 1}};
    const Rate *rates = options->rates ? options->rates : own;
    for (uint64_t stage = 0; stage < STAGES; stage++)
        if (rates[stage].failures)
            writer_append(trace,
                          &(Record){.kind = RECORD_RATE,
                                    .rate = {stage, rates[stage].failures, rates[stage].runs}});
}

static int open_trace(void *context, const char **path)
{
    *path = ((const Runner *)context)->trace;
    return (int)must(open(*path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), "create a trace");
}

static _Noreturn void run_from_scratch(Runner *runner)
{
    const Job *job = runner->job;
    Ledger *ledger = runner->ledger;
    Trial *trial = job->options->trial;
    uint64_t branch_after =
        job->is_scout || (trial && trial->is_from_start) ? 0 : plan_branch_point(&ledger->plan);
    if (branch_after && ledger->plan.opening_seed == NEVER)
        ledger->plan.opening_seed = current_seed(runner);
    RecordOptions options = {
        .command = runner->command.items,
        .policy = &policy_fair,
        .seed = branch_after ? ledger->plan.opening_seed : current_seed(runner),
        .cpus = job->options->cpus,
        .virtual_clock = !job->options->real_clock,
        .hang_limits = &ledger->limits,
        .spots = job->options->spots,
        .trial = trial,
        .open_trace = open_trace,
        .context = runner,
        .search = {.book = trial ? NULL : &ledger->book,
                   .guide = !ledger->number || branch_after ? job->options->guide : NULL,
                   .job = job->index,
                   .fork_before = ledger->plan.fork_before,
                   .last_start = ledger->plan.last_start,
                   .choose_course = next_course,
                   .at_fork = make_runs_from_snapshot,
                   .branch_after = branch_after,
                   .claim = note_claim,
                   .at_end = add_notes,
                   .substitutes = job->options->substitutes}};
    if (!job->is_scout && !branch_after)
        options.policy = next_course(runner).policy;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    ledger->result = record_command(&options);
    char *output = job_read_output(STDOUT_FILENO);
    if (!ledger->result.error)
        ledger->verdict = judge_run(ledger->result.exit_status, output,
                                    runner->job->options->fail_on.regex, runner->trace);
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

void job_capture_streams(void)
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
    job_capture_streams();
    if (job->options->command_directory) {
        must(chdir(job->options->command_directory), "enter the recorded directory");
        environ = job->options->environment;
    }
    Runner runner = {.job = job,
                     .trace = job_trace_path(job->workspace),
                     .scratch = format_text("%s/scratch", job->workspace)};
    runner.ledger = allocate_shared(sizeof(Ledger));
    runner.ledger->number = job->first_run;
    runner.ledger->plan = job->scouting->plan;
    for (char *const *word = job->options->command; *word; word++)
        VECTOR_PUSH(runner.command, with_scratch(*word, runner.scratch));
    VECTOR_PUSH(runner.command, NULL);
    while (true) {
        prepare_run(&runner, 0);
        pid_t run = (pid_t)must(fork(), "start a run");
        if (!run)
            run_from_scratch(&runner);
        conclude_run(&runner, run, false);
    }
}
