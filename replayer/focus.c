/* Chooses from the trace's records alone, so that a bad choice is refused before anything runs. */
#include "replayer/focus.h"

#include "trace/summary.h"

#include <sys/wait.h>

typedef struct {
    uint64_t process;
    Moment begin;
    Moment end;
    bool is_over;
    int status;
} Life;

typedef struct {
    const char *path;
    Summary summary;
    VECTOR(Life) lives;
    VECTOR(Moment) faults; /* that were not recovered from */
    Moment asked;
    uint64_t asked_thread;
} Survey;

static uint64_t process_of(const Survey *survey, uint64_t thread)
{
    const ThreadSummary *found = summary_thread(&survey->summary, thread);
    return found ? found->process : 0;
}

static void end_life(Survey *survey, uint64_t process, Moment now, int status)
{
    for (size_t i = survey->lives.count; i-- > 0;) {
        Life *life = &survey->lives.items[i];
        if (life->process != process || life->is_over)
            continue;
        *life = (Life){process, life->begin, now, true, status};
        if (moment_before(now, life->begin)) /* it never saw a turn */
            VECTOR_REMOVE(survey->lives, i);
        return;
    }
}

static void follow_lives(Survey *survey, const Record *record, Moment now)
{
    Moment next_turn = {now.event + 1, START_OF_TURN, now.effort + EFFORT_OF_EVENT};
    if (record->kind == RECORD_PROCESS_EXIT) {
        end_life(survey, record->thread, now, (int)record->value);
    } else if (record->kind == RECORD_EXEC) {
        uint64_t process = process_of(survey, record->thread);
        end_life(survey, process, now, 0);
        VECTOR_PUSH(survey->lives, (Life){.process = process, .begin = next_turn});
    } else if (record->kind == RECORD_CLONE && record->clone.sharing != SHARES_PROCESS) {
        VECTOR_PUSH(survey->lives, (Life){.process = record->clone.child, .begin = next_turn});
    }
}

static void take_survey(Survey *survey, uint64_t asked)
{
    TraceReader *reader = reader_open(survey->path, false);
    Moment now = {0, AT_THE_EVENT, 0};
    for (Record record; reader_next(reader, &record) && record.kind != RECORD_END;) {
        follow_lives(survey, &record, now);
        if (!record_is_event(record.kind))
            continue;
        now = (Moment){now.event + 1, AT_THE_EVENT, now.effort + effort_of(1, record.event.ticks)};
        if (now.event == asked) {
            survey->asked = now;
            survey->asked_thread = record.thread;
        }
        const ThreadSummary *thread = summary_thread(&survey->summary, record.thread);
        if (thread && thread->fault.event == now.event)
            VECTOR_PUSH(survey->faults, now);
    }
    reader_close(reader);
    for (size_t i = survey->lives.count; i-- > 0;)
        if (!survey->lives.items[i].is_over)
            end_life(survey, survey->lives.items[i].process, now, 0);
}

static bool spans(const Life *life, uint64_t event)
{
    return life->begin.event <= event && event <= life->end.event;
}

/* With an event of 0, the process's last. */
static const Life *life_of(const Survey *survey, uint64_t process, uint64_t event)
{
    const Life *found = NULL;
    VECTOR_EACH (life, survey->lives)
        if (life->process == process && (!event || spans(life, event)))
            found = life;
    return found;
}

/* One in a cycle of waits; or else of the youngest process, since parents wait for children. */
static const ThreadSummary *stuck_thread(const Survey *survey, uint64_t process)
{
    const ThreadSummary *found = NULL;
    VECTOR_EACH (thread, survey->summary.threads) {
        if (thread->stuck.kind != RECORD_STUCK || (process && thread->process != process))
            continue;
        if (summary_cycle(&survey->summary, thread))
            return thread;
        if (!thread->stuck.stuck.is_jvms_own && (!found || thread->process > found->process))
            found = thread;
    }
    return found;
}

static bool died_of_its_own_error(const Life *life)
{
    static const bool dumps_core[NSIG] = {
        [SIGABRT] = true, [SIGBUS] = true, [SIGFPE] = true, [SIGILL] = true,
        [SIGSEGV] = true, [SIGSYS] = true, [SIGTRAP] = true};
    return WIFSIGNALED(life->status) && WTERMSIG(life->status) < NSIG &&
           dumps_core[WTERMSIG(life->status)];
}

static uint64_t failed_process(const Survey *survey)
{
    const Summary *summary = &survey->summary;
    const ThreadSummary *stuck = stuck_thread(survey, 0);
    const Fault *fault = summary_first_fault(summary);
    if (stuck)
        return stuck->process;
    if (summary->complete && !summary->status)
        return summary->header.first_thread;
    if (fault)
        return process_of(survey, fault->thread);
    VECTOR_EACH (life, survey->lives)
        if (died_of_its_own_error(life))
            return life->process;
    return summary->header.first_thread;
}

/* A process that hung has failed by a fault only if it hung inside that fault's handler. */
static void find_fault(const Survey *survey, const Life *life, bool has_hung, Focus *focus)
{
    VECTOR_EACH (moment, survey->faults)
        VECTOR_EACH (thread, survey->summary.threads)
            if (thread->fault.event == moment->event && thread->process == life->process &&
                spans(life, moment->event) &&
                (!has_hung || summary_fault_stack(&survey->summary, &thread->fault).count)) {
                focus->chosen = focus->failure = *moment;
                focus->signal = thread->fault.signal;
                focus->thread = thread->id;
                return;
            }
}

static void find_failure(const Survey *survey, const Life *life, Focus *focus)
{
    bool is_last = life == life_of(survey, life->process, 0);
    const ThreadSummary *stuck = is_last ? stuck_thread(survey, life->process) : NULL;
    if (stuck)
        focus->thread = stuck->id;
    else if (WIFSIGNALED(life->status))
        focus->signal = WTERMSIG(life->status);
    focus->is_chosen = stuck || life->status || !survey->summary.complete;
    if (focus->is_chosen)
        find_fault(survey, life, stuck, focus);
}

static const Life *choose_life(const Survey *survey, uint64_t process, uint64_t event)
{
    uint64_t events = survey->summary.totals.events;
    if (!events)
        fail("%s holds no event", survey->path);
    if (event > events)
        fail("%s has no event %lu; its last is %lu", survey->path, event, events);
    if (!process)
        process = event ? process_of(survey, survey->asked_thread) : failed_process(survey);
    const Life *life = life_of(survey, process, event);
    if (!life && life_of(survey, process, 0))
        fail("process %lu does not exist at event %lu", process, event);
    if (!life)
        fail("%s has no process %lu; `reprise show` lists them", survey->path, process);
    return life;
}

Focus focus_choose(const char *path, uint64_t process, uint64_t event)
{
    Survey survey = {.path = path, .summary = summarise(path, NULL)};
    take_survey(&survey, event);
    const Life *life = choose_life(&survey, process, event);
    Focus focus = {.process = life->process,
                   .begin = life->begin,
                   .end = life->end,
                   .chosen = life->end,
                   .failure = life->end};
    find_failure(&survey, life, &focus);
    if (event) {
        focus.chosen = survey.asked;
        focus.is_chosen = true;
        focus.thread = 0;
    }
    VECTOR_FREE(survey.lives);
    VECTOR_FREE(survey.faults);
    summary_free(&survey.summary);
    return focus;
}

bool focus_may_map(const char *path, const Focus *focus, uint64_t start, uint64_t end)
{
    TraceReader *reader = reader_open(path, false);
    bool maps = false;
    for (Record record; !maps && reader_next(reader, &record) &&
                        reader_totals(reader)->events < focus->end.event;) {
        bool moves = record.kind == RECORD_REMAP;
        uint64_t address = moves ? record.remap.new_address : record.memory.address;
        uint64_t size = moves ? record.remap.new_size : record.memory.size;
        maps = (moves || record.kind == RECORD_MAP) && address < end && start < address + size;
    }
    reader_close(reader);
    return maps;
}
