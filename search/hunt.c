/* The hunt starts the jobs, counts their runs, and keeps the first trace of each signature. */
#include "search/job.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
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

struct Hunt {
    const HuntOptions *options;
    HuntResult result;
    VECTOR(Worker) workers;
    char *root;
    int reports;
    int interruptions;
    uint64_t started_at;
    uint64_t budget;
    Scouting *scouting;
    char *trace; /* of the latest report */
};

static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
static sigset_t callers_mask; /* from before the first hunt blocked those */

static void show_progress(const Hunt *hunt, bool is_last)
{
    if (hunt->options->progress)
        hunt->options->progress(&hunt->result, is_last);
}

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
            sigprocmask(SIG_SETMASK, &callers_mask, NULL);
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

const char *hunt_trace_path(const Hunt *hunt)
{
    return hunt->trace;
}

bool hunt_copy_trace(const Hunt *hunt, int fd)
{
    int from = open(hunt->trace, O_RDONLY | O_CLOEXEC);
    ssize_t moved = from < 0 || ftruncate(fd, 0) < 0 || lseek(fd, 0, SEEK_SET) < 0 ? -1 : 1;
    while (moved > 0)
        moved = sendfile(fd, from, NULL, GIB);
    if (from >= 0)
        close(from);
    return moved == 0;
}

/* The name holds the seed, so the folders of several shards merge by copying. */
static char *keep_trace(const Hunt *hunt, const RunReport *report)
{
    const Verdict *verdict = &report->verdict;
    char *path =
        format_text("%s/%s-%08x-seed%lu-XXXXXX.trace", hunt->options->directory,
                    failure_kind_names[verdict->kind],
                    XXH32(verdict->signature, strlen(verdict->signature), 0), report->seed);
    int to = mkostemps(path, (int)strlen(".trace"), O_CLOEXEC);
    if (to < 0 || !hunt_copy_trace(hunt, to) || close(to) < 0) {
        int error = errno;
        if (to >= 0)
            unlink(path);
        notice("cannot keep a trace in %s: %s; it is left at %s", hunt->options->directory,
               strerror(error), hunt->trace);
        free(path);
        path = NULL;
    }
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
        if (verdicts_equal(&known->verdict, &report->verdict)) {
            known->count++;
            return;
        }
    char *trace = keep_trace(hunt, report);
    if (trace) {
        VECTOR_PUSH(hunt->result.failures, (Failure){report->verdict, 1, trace,
                                                     read_thread_dump(worker, &report->verdict)});
        return;
    }
    hunt->result.broke_down = true;
    hunt->root[0] = '\0'; /* it holds the only copy */
}

/* Returns whether the run was made. */
static bool count_report(Hunt *hunt, const RunReport *report)
{
    HuntResult *result = &hunt->result;
    result->start_error = report->start_error;
    result->broke_down = report->broke_down;
    if (report->broke_down)
        notice("the run with seed %lu broke down: %s", report->seed, report->message);
    if (report->start_error && hunt->options->first_limits)
        notice("cannot run %s: %s", hunt->options->command[0], strerror(report->start_error));
    if (report->start_error || report->broke_down)
        return false;
    if (report->job >= hunt->workers.count)
        fail("internal error: a report from job %lu, which does not exist", report->job);
    if (!result->runs++ && !hunt->options->time)
        hunt->budget = larger(DEFAULT_TIME, (wall_now() - hunt->started_at) * DEFAULT_RUNS_OF_TIME);
    result->sites = larger(result->sites, report->sites);
    free(hunt->trace);
    hunt->trace = job_trace_path(hunt->workers.items[report->job].workspace);
    return true;
}

/* Returns whether the search goes on. */
static bool take_report(Hunt *hunt, const RunReport *report)
{
    const HuntOptions *options = hunt->options;
    if (!count_report(hunt, report))
        return false;
    const Worker *worker = &hunt->workers.items[report->job];
    bool goes_on = true;
    if (options->on_run) {
        goes_on = options->on_run(options->context, hunt, &report->verdict);
    } else if (report->verdict.kind != FAILURE_NONE) {
        note_failure(hunt, worker, report);
        goes_on = !hunt->result.broke_down && options->keep_going;
    }
    return goes_on && (!report->awaits_answer || write_fully(worker->answers, "", 1));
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
        show_progress(hunt, false);
    }
    end_jobs(hunt);
    return going;
}

static void search(Hunt *hunt)
{
    const HuntOptions *options = hunt->options;
    const Scouting *scouting = hunt->scouting;
    bool goes_on = run_jobs(hunt, 1, true);
    if (options->guide && hunt->result.runs) {
        show_progress(hunt, true);
        notice("the first run repeated %lu of the trace's %zu events exactly",
               scouting->steps_followed, options->guide->event_count);
    }
    if (!goes_on)
        return;
    if (scouting->fixed_name[0] && !options->on_run) {
        show_progress(hunt, true);
        notice("every run uses %s, so they are made one at a time", scouting->fixed_name);
    }
    run_jobs(hunt, scouting->fixed_name[0] ? 1 : options->jobs, false);
}

/* By its whole path, because runs may be in another directory. */
char *hunt_create_directory(void)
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

static char *restore_placeholder(const char *word)
{
    regex_t pattern;
    regmatch_t match;
    regcomp(&pattern, "/[^=:, ]*" ROOT_PREFIX "[A-Za-z0-9]{6}/[0-9]+/scratch", REG_EXTENDED);
    char *rest =
        regexec(&pattern, word, 1, &match, 0) == 0 ? restore_placeholder(word + match.rm_eo) : NULL;
    char *whole = rest ? format_text("%.*s" SCRATCH_PLACEHOLDER "%s", (int)match.rm_so, word, rest)
                       : format_text("%s", word);
    regfree(&pattern);
    free(rest);
    return whole;
}

void hunt_adopt_header(const char *trace, TraceHeader *header)
{
    if (strcmp(header->isa, ARCH_NAME) != 0)
        fail("%s was recorded on %s, and this machine is %s", trace, header->isa, ARCH_NAME);
    if (access(header->directory, X_OK) < 0)
        fail("%s was recorded in %s, which cannot be entered: %s", trace, header->directory,
             strerror(errno));
    VECTOR_EACH (word, header->arguments) {
        char *recorded = *word;
        *word = restore_placeholder(recorded);
        free(recorded);
    }
    VECTOR_PUSH(header->arguments, NULL);
    VECTOR_PUSH(header->environment, NULL);
}

bool hunt_owns_path(const char *path)
{
    return strstr(path, "/" ROOT_PREFIX) != NULL;
}

uint64_t hunt_usable_cores(void)
{
    cpu_set_t cores;
    must(sched_getaffinity(0, sizeof cores, &cores), "count the processors");
    return (uint64_t)CPU_COUNT(&cores);
}

bool hunt_is_interrupted(void)
{
    sigset_t pending;
    sigpending(&pending);
    bool is_pending = false;
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        is_pending |= sigismember(&pending, endings[i]) == 1;
    return is_pending;
}

Hunt *hunt_open(const HuntOptions *options)
{
    static bool has_blocked;
    Hunt *hunt = allocate_zeroed(sizeof *hunt);
    *hunt = (Hunt){.options = options,
                   .root = hunt_create_directory(),
                   .started_at = wall_now(),
                   .budget = options->time ? options->time : NEVER,
                   .scouting = allocate_shared(sizeof(Scouting))};
    hunt->scouting->plan = plan_create();
    if (options->first_limits)
        hunt->scouting->plan.limits = *options->first_limits;
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    sigset_t blocked;
    sigemptyset(&blocked);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        sigaddset(&blocked, endings[i]);
    sigprocmask(SIG_BLOCK, &blocked, has_blocked ? NULL : &callers_mask);
    has_blocked = true;
    hunt->interruptions = (int)must(signalfd(-1, &blocked, SFD_CLOEXEC), "catch signals");
    fflush(NULL);
    return hunt;
}

bool hunt_try(Hunt *hunt, uint64_t deadline, Verdict *verdict)
{
    if (!hunt->workers.count)
        start_jobs(hunt, 1, false);
    else
        write_fully(hunt->workers.items[0].answers, "", 1);
    struct pollfd sources[] = {{hunt->reports, POLLIN, 0}, {hunt->interruptions, POLLIN, 0}};
    while (wall_now() < deadline && poll(sources, COUNT_OF(sources), PROGRESS_MILLISECONDS) <= 0)
        continue;
    RunReport report = {0};
    bool is_made = sources[0].revents &&
                   read(hunt->reports, &report, sizeof report) == sizeof report &&
                   count_report(hunt, &report);
    *verdict = report.verdict;
    if (!is_made)
        end_jobs(hunt);
    return is_made;
}

void hunt_close(Hunt *hunt)
{
    if (hunt->workers.count)
        end_jobs(hunt);
    close(hunt->interruptions);
    if (hunt->root[0])
        empty_directory(hunt->root);
    rmdir(hunt->root);
    free(hunt->root);
    free(hunt->trace);
    free(hunt);
}

HuntResult hunt(const HuntOptions *options)
{
    if (!options->on_run && ((mkdir(options->directory, 0777) < 0 && errno != EEXIST) ||
                             access(options->directory, W_OK | X_OK) < 0))
        fail("cannot keep traces in %s: %s", options->directory, strerror(errno));
    Hunt *hunt = hunt_open(options);
    search(hunt);
    show_progress(hunt, true);
    HuntResult result = hunt->result;
    hunt_close(hunt);
    return result;
}

void hunt_result_free(HuntResult *result)
{
    VECTOR_EACH (failure, result->failures) {
        free(failure->trace);
        free(failure->thread_dump);
    }
    VECTOR_FREE(result->failures);
}
