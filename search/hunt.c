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
    uint64_t started_at;
    uint64_t budget;
} Hunt;

static void start_jobs(Hunt *hunt)
{
    int reports[2];
    must(pipe2(reports, O_CLOEXEC), "create a pipe");
    for (uint64_t index = 0; index < smaller(hunt->options->jobs, hunt->options->runs); index++) {
        int answers[2];
        must(pipe2(answers, O_CLOEXEC), "create a pipe");
        Job job = {hunt->options, index, format_text("%s/%lu", hunt->root, index), reports[1],
                   answers[0]};
        must(mkdir(job.workspace, 0700), "create a job's directory");
        pid_t pid = (pid_t)must(fork(), "start a job");
        if (!pid)
            job_main(&job);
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
        VECTOR_PUSH(hunt->result.failures, (Failure){report->verdict, 1, trace});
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

static void follow_jobs(Hunt *hunt, int interruptions)
{
    for (bool going = true; going && wall_now() - hunt->started_at < hunt->budget;) {
        struct pollfd sources[] = {{hunt->reports, POLLIN, 0}, {interruptions, POLLIN, 0}};
        poll(sources, COUNT_OF(sources), PROGRESS_MILLISECONDS);
        RunReport report;
        going = !sources[1].revents;
        if (sources[0].revents)
            going &= read(hunt->reports, &report, sizeof report) == sizeof report &&
                     take_report(hunt, &report);
        hunt->result.seconds = (double)(wall_now() - hunt->started_at) / SECOND;
        hunt->options->progress(&hunt->result, false);
    }
    hunt->options->progress(&hunt->result, true);
}

HuntResult hunt(const HuntOptions *options)
{
    if ((mkdir(options->directory, 0777) < 0 && errno != EEXIST) ||
        access(options->directory, W_OK | X_OK) < 0)
        fail("cannot keep traces in %s: %s", options->directory, strerror(errno));
    const char *temporary = getenv("TMPDIR");
    Hunt hunt = {
        .options = options,
        .root = format_text("%s/reprise-hunt-XXXXXX", temporary && *temporary ? temporary : "/tmp"),
        .started_at = wall_now(),
        .budget = options->time ? options->time : NEVER};
    if (!mkdtemp(hunt.root))
        fail("cannot create %s: %s", hunt.root, strerror(errno));
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    start_jobs(&hunt);

    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGHUP);
    sigprocmask(SIG_BLOCK, &endings, NULL);
    int interruptions = (int)must(signalfd(-1, &endings, SFD_CLOEXEC), "catch signals");
    follow_jobs(&hunt, interruptions);
    close(interruptions);
    end_jobs(&hunt);
    if (hunt.root[0])
        remove_tree(hunt.root);
    free(hunt.root);
    return hunt.result;
}

void hunt_result_free(HuntResult *result)
{
    VECTOR_EACH (failure, result->failures)
        free(failure->trace);
    VECTOR_FREE(result->failures);
}
