/* The hunt starts the jobs, counts their runs, and keeps the first trace of each signature. */
#include "search/job.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

#define ROOT_PREFIX "reprise-hunt-"
#define DEFAULT_TIME (60 * SECOND)
enum { DEFAULT_RUNS_OF_TIME = 20, PROGRESS_MILLISECONDS = 200 };

typedef struct {
    pid_t pid;
    int answers;
    char *workspace;
} Worker;

typedef struct {
    const HuntOptions *options;
    HuntResult result;
    VECTOR(Worker) workers;
    char *root;
    int reports;
    int interruptions;
    sigset_t callers_mask;
    uint64_t started_at;
    uint64_t budget;
    Scouting *scouting;
} Hunt;

static void start_jobs(Hunt *hunt, uint64_t count, bool is_scout)
{
    int reports[2];
    must(pipe2(reports, O_CLOEXEC), "create a pipe");
    for (uint64_t index = 0; index < smaller(count, hunt->options->runs - hunt->result.runs);
         index++) {
        int answers[2];
        must(pipe2(answers, O_CLOEXEC), "create a pipe");
        Job job = {.options = hunt->options,
                   .index = index,
                   .first_run = hunt->result.runs + index,
                   .stride = count,
                   .is_scout = is_scout,
                   .scouting = hunt->scouting,
                   .workspace = format_text("%s/%lu", hunt->root, index),
                   .reports = reports[1],
                   .answers = answers[0]};
        must(mkdir(job.workspace, 0700) && errno != EEXIST ? -1 : 0, "create a job's directory");
        pid_t pid = (pid_t)must(fork(), "start a job");
        if (!pid) {
            sigprocmask(SIG_SETMASK, &hunt->callers_mask, NULL);
            job_main(&job);
        }
        setpgid(pid, pid);
        close(answers[0]);
        VECTOR_PUSH(hunt->workers, (Worker){pid, answers[1], job.workspace});
    }
    close(reports[1]);
    hunt->reports = reports[0];
}

/* Every process of a job dies with its tracer, and comes to us to be reaped. */
static void end_jobs(Hunt *hunt)
{
    VECTOR_EACH (worker, hunt->workers) {
        kill(-worker->pid, SIGKILL);
        close(worker->answers);
        free(worker->workspace);
    }
    while (wait(NULL) > 0)
        continue;
    close(hunt->reports);
    VECTOR_FREE(hunt->workers);
}

/* The name holds the seed, so the folders of several shards merge by copying. */
static char *keep_trace(const Hunt *hunt, const Worker *worker, const RunReport *report)
{
    const Verdict *verdict = &report->verdict;
    char *path =
        format_text("%s/%s-%08x-seed%lu-XXXXXX.trace", hunt->options->directory,
                    failure_kind_names[verdict->kind],
                    XXH32(verdict->signature, strlen(verdict->signature), 0), report->seed);
    char *source = job_trace_path(worker->workspace);
    int from = open(source, O_RDONLY | O_CLOEXEC);
    int to = from < 0 ? -1 : mkostemps(path, (int)strlen(".trace"), O_CLOEXEC);
    ssize_t moved = to < 0 ? -1 : 1;
    while (moved > 0)
        moved = sendfile(to, from, NULL, GIB);
    if (moved < 0 || close(to) < 0) {
        int error = errno;
        if (to >= 0)
            unlink(path);
        notice("cannot keep a trace in %s: %s; it is left at %s", hunt->options->directory,
               strerror(error), source);
        free(path);
        path = NULL;
    }
    close(from);
    free(source);
    return path;
}

/* The job is waiting for our answer, with the run's output still behind its stdout. */
static char *read_thread_dump(const Worker *worker, const Verdict *verdict)
{
    char *path = format_text("/proc/%d/fd/%d", worker->pid, STDOUT_FILENO);
    int fd = verdict->kind == FAILURE_HANG ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    free(path);
    if (fd < 0)
        return NULL;
    char *output = job_read_output(fd);
    char *dump = find_thread_dump(output);
    free(output);
    close(fd);
    return dump;
}

static void note_failure(Hunt *hunt, const Worker *worker, const RunReport *report)
{
    VECTOR_EACH (known, hunt->result.failures)
        if (known->verdict.kind == report->verdict.kind &&
            strcmp(known->verdict.signature, report->verdict.signature) == 0) {
            known->count++;
            return;
        }
    char *trace = keep_trace(hunt, worker, report);
    if (trace) {
        VECTOR_PUSH(hunt->result.failures, (Failure){report->verdict, 1, trace,
                                                     read_thread_dump(worker, &report->verdict)});
        return;
    }
    hunt->result.broke_down = true;
    hunt->root[0] = '\0'; /* it holds the only copy */
}

/* Returns whether the search goes on. */
static bool take_report(Hunt *hunt, const RunReport *report)
{
    HuntResult *result = &hunt->result;
    result->start_error = report->start_error;
    result->broke_down = report->broke_down;
    if (report->broke_down)
        notice("the run with seed %lu broke down: %s", report->seed, report->message);
    if (report->start_error || report->broke_down)
        return false;
    if (!result->runs++ && !hunt->options->time)
        hunt->budget = larger(DEFAULT_TIME, (wall_now() - hunt->started_at) * DEFAULT_RUNS_OF_TIME);
    result->sites = larger(result->sites, report->sites);
    if (report->verdict.kind == FAILURE_NONE)
        return true;
    if (report->job >= hunt->workers.count)
        fail("internal error: a report from job %lu, which does not exist", report->job);
    const Worker *worker = &hunt->workers.items[report->job];
    note_failure(hunt, worker, report);
    return !result->broke_down && hunt->options->keep_going && write_fully(worker->answers, "", 1);
}

/* Returns whether they ran out of work, rather than the search coming to its end. */
static bool run_jobs(Hunt *hunt, uint64_t count, bool is_scout)
{
    start_jobs(hunt, count, is_scout);
    bool going = true;
    for (ssize_t size = 1; going && size;) {
        struct pollfd sources[] = {{hunt->reports, POLLIN, 0}, {hunt->interruptions, POLLIN, 0}};
        poll(sources, COUNT_OF(sources), PROGRESS_MILLISECONDS);
        RunReport report;
        if (sources[0].revents && (size = read(hunt->reports, &report, sizeof report)))
            going = size == sizeof report && take_report(hunt, &report);
        uint64_t spent = wall_now() - hunt->started_at;
        going &= !sources[1].revents && spent < hunt->budget;
        hunt->result.seconds = (double)spent / SECOND;
        hunt->options->progress(&hunt->result, false);
    }
    end_jobs(hunt);
    return going;
}

static void search(Hunt *hunt)
{
    const HuntOptions *options = hunt->options;
    Scouting *scouting = hunt->scouting = allocate_shared(sizeof *scouting);
    scouting->plan = plan_create();
    bool goes_on = run_jobs(hunt, 1, true);
    if (options->guide && hunt->result.runs) {
        options->progress(&hunt->result, true);
        notice("the first run repeated %lu of the trace's %zu events exactly",
               scouting->steps_followed, options->guide->event_count);
    }
    if (!goes_on)
        return;
    if (scouting->fixed_name[0]) {
        options->progress(&hunt->result, true);
        notice("every run uses %s, so they are made one at a time", scouting->fixed_name);
    }
    run_jobs(hunt, scouting->fixed_name[0] ? 1 : options->jobs, false);
}

/* By its whole path, because runs may be in another directory. */
static char *create_root(void)
{
    const char *temporary = getenv("TMPDIR");
    char *name =
        format_text("%s/" ROOT_PREFIX "XXXXXX", temporary && *temporary ? temporary : "/tmp");
    char *root = mkdtemp(name) ? realpath(name, NULL) : NULL;
    if (!root)
        fail("cannot create %s: %s", name, strerror(errno));
    free(name);
    return root;
}

char *hunt_restore_placeholder(const char *word)
{
    regex_t pattern;
    regmatch_t match;
    regcomp(&pattern, "/[^=:, ]*" ROOT_PREFIX "[A-Za-z0-9]{6}/[0-9]+/scratch", REG_EXTENDED);
    char *rest = regexec(&pattern, word, 1, &match, 0) == 0
                     ? hunt_restore_placeholder(word + match.rm_eo)
                     : NULL;
    char *whole = rest ? format_text("%.*s" SCRATCH_PLACEHOLDER "%s", (int)match.rm_so, word, rest)
                       : format_text("%s", word);
    regfree(&pattern);
    free(rest);
    return whole;
}

HuntResult hunt(const HuntOptions *options)
{
    if ((mkdir(options->directory, 0777) < 0 && errno != EEXIST) ||
        access(options->directory, W_OK | X_OK) < 0)
        fail("cannot keep traces in %s: %s", options->directory, strerror(errno));
    Hunt hunt = {.options = options,
                 .root = create_root(),
                 .started_at = wall_now(),
                 .budget = options->time ? options->time : NEVER};
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGHUP);
    sigprocmask(SIG_BLOCK, &endings, &hunt.callers_mask);
    hunt.interruptions = (int)must(signalfd(-1, &endings, SFD_CLOEXEC), "catch signals");
    search(&hunt);
    options->progress(&hunt.result, true);
    close(hunt.interruptions);
    if (hunt.root[0])
        empty_directory(hunt.root);
    rmdir(hunt.root);
    free(hunt.root);
    return hunt.result;
}

void hunt_result_free(HuntResult *result)
{
    VECTOR_EACH (failure, result->failures) {
        free(failure->trace);
        free(failure->thread_dump);
    }
    VECTOR_FREE(result->failures);
}
