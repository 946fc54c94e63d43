/* One pass over the trace's records, and a replay for what the program printed. */
#include "search/incident.h"

#include "replayer/replayer.h"
#include "search/job.h"
#include "trace/inputs.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* A livelock is declared after ten times the work of any passing run, so it began early. */
enum { LIVELOCK_SHARE = 5 };

void inputs_free(Inputs *inputs)
{
    VECTOR_EACH (input, *inputs)
        free(input->path);
    VECTOR_FREE(*inputs);
}

Inputs inputs_of_trace(const char *path)
{
    Inputs read = {0}, mapped = {0};
    TraceReader *reader = reader_open(path, false);
    for (Record record; reader_next(reader, &record);) {
        if (record.kind != RECORD_INPUT && record.kind != RECORD_FILE)
            continue;
        char *name = record_text(&record);
        if (hunt_owns_path(name))
            free(name);
        else if (record.kind == RECORD_INPUT)
            VECTOR_PUSH(read, (Input){name, record.input.size, record.input.digest, true});
        else
            VECTOR_PUSH(mapped, (Input){name, record.file.extent, 0, false});
    }
    reader_close(reader);
    static const char *const passing[] = {"/dev/", "/memfd:", "/SYSV", "/tmp/hsperfdata_", NULL};
    for (size_t i = 0, count = read.count ? 0 : mapped.count; i < count; i++)
        if (!starts_with_any(mapped.items[i].path, passing) &&
            !strstr(mapped.items[i].path, " (deleted)")) {
            VECTOR_PUSH(read, mapped.items[i]);
            mapped.items[i].path = NULL;
        }
    inputs_free(&mapped);
    return read;
}

InputState input_state(const Input *input)
{
    uint64_t size, digest;
    if (!input_digest(input->path, &size, &digest))
        return INPUT_MISSING;
    return size == input->size && (!input->has_digest || digest == input->digest) ? INPUT_SAME
                                                                                  : INPUT_CHANGED;
}

/* The latest to be started is last. */
static void note_program(Strings *homes, const Record *exec)
{
    char *path = record_text(exec);
    size_t length = strlen(path), suffix = strlen("/bin/java");
    if (length <= suffix || strcmp(path + length - suffix, "/bin/java") != 0) {
        free(path);
        return;
    }
    path[length - suffix] = '\0';
    if (strcmp(basename(path), "jre") == 0) /* JDK 8 has a launcher there too */
        *strrchr(path, '/') = '\0';
    for (size_t i = homes->count; i-- > 0;)
        if (strcmp(homes->items[i], path) == 0) {
            free(homes->items[i]);
            VECTOR_REMOVE(*homes, i);
        }
    VECTOR_PUSH(*homes, path);
}

static void choose_home(Incident *incident)
{
    static const char variable[] = "TEST_JDK_HOME=";
    Strings *homes = &incident->other_homes;
    if (!homes->count)
        return;
    size_t chosen = homes->count - 1;
    VECTOR_EACH (setting, incident->header.environment) {
        if (strncmp(*setting, variable, strlen(variable)) != 0)
            continue;
        char *tested = resolved_path(*setting + strlen(variable));
        for (size_t i = 0; i < homes->count; i++)
            chosen = path_under(homes->items[i], tested) ? i : chosen;
        free(tested);
    }
    incident->home = homes->items[chosen];
    VECTOR_REMOVE(*homes, chosen);
}

static void note_hang(Incident *incident, const Record *hang)
{
    if (hang->hang.kind == HANG_LIVELOCK) {
        incident->limits.work = incident->work;
        incident->work /= LIVELOCK_SHARE;
    } else {
        incident->limits.time = larger(hang->hang.duration, MILLISECOND);
    }
}

static void read_records(Incident *incident, const char *fail_on)
{
    TraceReader *reader = reader_open(incident->path, false);
    header_read(&incident->header, reader);
    char *pattern = fail_on ? format_text("%s", fail_on) : NULL;
    bool has_hung = false;
    for (Record record; reader_next(reader, &record);) {
        if (record_is_event(record.kind) && !has_hung) {
            incident->work += work_of(&record);
            incident->last_event++;
        } else if (record.kind == RECORD_HANG) {
            has_hung = true;
            note_hang(incident, &record);
        } else if (record.kind == RECORD_BRANCH) {
            incident->has_branched = true;
        } else if (record.kind == RECORD_EXEC) {
            note_program(&incident->other_homes, &record);
        } else if (record.kind == RECORD_SCHEDULE && !incident->schedule) {
            incident->schedule = record_text(&record);
        } else if (record.kind == RECORD_FAIL_ON && !pattern) {
            pattern = record_text(&record);
        } else if (record.kind == RECORD_RATE && record.rate.stage < STAGES) {
            incident->rates[record.rate.stage] = (Rate){record.rate.failures, record.rate.runs};
        }
    }
    if (!incident->header.arguments.count)
        reader_damaged(reader, "it names no command");
    reader_close(reader);
    if (pattern)
        incident->fail_on = fail_pattern_compile(pattern);
    free(pattern);
}

Incident *incident_load(const char *path, const char *fail_on)
{
    Incident *incident = allocate_zeroed(sizeof *incident);
    incident->path = path;
    incident->limits = plan_create().limits;
    read_records(incident, fail_on);
    choose_home(incident);
    hunt_adopt_header(path, &incident->header);
    incident->inputs = inputs_of_trace(path);
    return incident;
}

void incident_free(Incident *incident)
{
    header_free(&incident->header);
    fail_pattern_free(&incident->fail_on);
    inputs_free(&incident->inputs);
    strings_free(&incident->other_homes);
    free(incident->home);
    free(incident->schedule);
    free(incident);
}

bool incident_has_lost_jdk(const Incident *incident)
{
    return incident->home && access(incident->home, X_OK) < 0;
}

void incident_replay_apart(const Incident *incident, void (*body)(const Incident *, void *),
                           void *shared)
{
    fflush(NULL);
    signal(SIGCHLD, SIG_DFL);
    pid_t child = (pid_t)must(fork(), "start a replay");
    if (!child) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        body(incident, shared);
        _exit(EXIT_SUCCESS);
    }
    int status = 0;
    if (waitpid(child, &status, 0) < 0 || status)
        fail("cannot replay %s to its end; `reprise replay` says why", incident->path);
}

static void judge_replay(const Incident *incident, void *verdict)
{
    job_capture_streams();
    int status = replay_trace(incident->path);
    char *output = job_read_output(STDOUT_FILENO);
    *(Verdict *)verdict = judge_run(status, output, incident->fail_on.regex, incident->path);
    free(output);
}

void incident_judge(Incident *incident)
{
    Summary summary = summarise(incident->path, NULL);
    if (summary.hang.kind == RECORD_HANG && !summary_first_fault(&summary)) {
        incident->verdict = judge_ending(&summary, "");
    } else {
        Verdict *verdict = allocate_shared(sizeof *verdict);
        incident_replay_apart(incident, judge_replay, verdict);
        incident->verdict = *verdict;
    }
    summary_free(&summary);
    if (incident->verdict.kind == FAILURE_NONE)
        fail("the run in %s did not fail; if its output shows a failure, give --fail-on",
             incident->path);
}
