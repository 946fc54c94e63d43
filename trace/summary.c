/* Follows threads and processes through a trace's records. */
#include "trace/summary.h"

#include <stdio.h>

static size_t thread_index(const Summary *summary, uint64_t id)
{
    size_t index;
    VECTOR_SEARCH(index, summary->threads, thread, thread->id < id);
    return index;
}

static ThreadSummary *thread_of(Summary *summary, uint64_t id)
{
    size_t index = thread_index(summary, id);
    if (index == summary->threads.count || summary->threads.items[index].id != id)
        VECTOR_INSERT(summary->threads, index, (ThreadSummary){.id = id, .process = id});
    return &summary->threads.items[index];
}

static size_t process_index(const Summary *summary, uint64_t id)
{
    size_t index;
    VECTOR_SEARCH(index, summary->processes, process, process->id < id);
    return index;
}

static ProcessSummary *process_of(Summary *summary, uint64_t id)
{
    size_t index = process_index(summary, id);
    if (index == summary->processes.count || summary->processes.items[index].id != id)
        VECTOR_INSERT(summary->processes, index,
                      (ProcessSummary){.id = id, .program = format_text("%s", "")});
    return &summary->processes.items[index];
}

static void set_program(Summary *summary, uint64_t process, char *program)
{
    ProcessSummary *entry = process_of(summary, process);
    free(entry->program);
    entry->program = program;
}

static void follow_clone(Summary *summary, const Record *record)
{
    ThreadSummary parent = *thread_of(summary, record->thread);
    ThreadSummary *child = thread_of(summary, record->clone.child);
    child->creator = parent.id;
    memcpy(child->name, parent.name, sizeof child->name);
    if (record->clone.sharing == SHARES_PROCESS)
        child->process = parent.process;
    else
        set_program(summary, child->id,
                    format_text("%s", process_of(summary, parent.process)->program));
}

static void copy_text(char *text, size_t size, const Record *record)
{
    snprintf(text, size, "%.*s", (int)record->size, (const char *)record->data);
}

static void forget_activity(ThreadSummary *thread)
{
    if (thread->activity)
        VECTOR_FREE(thread->activity->stack);
    free(thread->activity);
    thread->activity = NULL;
}

static void follow_activity(ThreadSummary *thread, const Record *record)
{
    Activity *activity = thread->activity;
    if (record->kind == RECORD_STACK) {
        forget_activity(thread);
        activity = thread->activity = allocate_zeroed(sizeof *activity);
        activity->is_cut = record->stack.is_cut;
        copy_text(activity->java_name, sizeof activity->java_name, record);
        thread->ended_process = record->stack.ends_process;
    } else if (record->kind == RECORD_FRAME && activity &&
               activity->stack.count < STACK_MAX_FRAMES) {
        VECTOR_PUSH(activity->stack, place_from_record(record));
    } else if (record->kind == RECORD_BLOCKER && activity && record->blocker.kind < BLOCKER_KINDS) {
        activity->blocker = (Blocker){(BlockerKind)record->blocker.kind, record->blocker.object,
                                      record->blocker.owner, record->blocker.is_abandoned, ""};
        copy_text(activity->blocker.name, sizeof activity->blocker.name, record);
    }
}

/* JVMs fault on purpose all the time; those handlers return. */
static void follow_faults(ThreadSummary *thread, uint64_t event, uint64_t time,
                          const Record *record)
{
    Fault *fault = &thread->fault;
    if (record->kind == RECORD_FAULT && !fault->event) {
        *fault = (Fault){.event = event,
                         .thread = thread->id,
                         .time = time,
                         .signal = (int)record->event.number,
                         .pc = record->event.pc,
                         .depth = thread->handler_depth};
    } else if (record->kind == RECORD_PLACE && fault->event == event) {
        fault->address = record->value;
        copy_text(fault->place, sizeof fault->place, record);
    } else if (record->kind == RECORD_SIGNAL) {
        thread->handler_depth++;
    } else if (record->kind == RECORD_SIGRETURN && --thread->handler_depth == fault->depth) {
        fault->event = 0;
    }
}

/* A tally has them in the same field as an event. */
static bool has_ticks(const Record *record)
{
    return record_is_event(record->kind) || record->kind == RECORD_TALLY;
}

static void follow_thread(ThreadSummary *thread, const Record *record)
{
    if (has_ticks(record)) {
        thread->ticks += record->event.ticks;
        thread->events += record->kind == RECORD_TALLY ? record->tally.events : 1;
        thread->ended = false; /* an exec can give an ended leader's id to another thread */
    } else if (record->kind == RECORD_NAME) {
        copy_text(thread->name, sizeof thread->name, record);
    } else if (record->kind == RECORD_STUCK) {
        thread->stuck = *record;
    } else if (record->kind == RECORD_WAIT) {
        thread->wait = record->wait.kind < WAIT_KINDS ? (WaitKind)record->wait.kind : WAIT_NONE;
        thread->wait_object = record->wait.object;
    } else if (record->kind == RECORD_WAKE || record->kind == RECORD_THREAD_EXIT) {
        thread->wait = WAIT_NONE;
        thread->ended = record->kind == RECORD_THREAD_EXIT;
    }
}

static void follow(Summary *summary, uint64_t event, const Record *record)
{
    summary->records++;
    trace_clock_follow(&summary->clock, record);
    summary->counts[record->kind]++;
    summary->ticks += has_ticks(record) ? record->event.ticks : 0;
    if (record->kind == RECORD_PASSED) {
        summary->counts[RECORD_PREEMPT] += record->passed.preemptions;
        summary->counts[RECORD_SYSCALL] += record->passed.system_calls;
        summary->counts[RECORD_OUTPUT] += record->passed.outputs;
    } else if (record->kind == RECORD_END) {
        summary->complete = true;
        summary->status = (int)record->value;
    } else if (record->kind == RECORD_HANG) {
        summary->hang = *record;
        summary->hang_time = summary->clock.now;
    } else if (record->kind == RECORD_EXCERPT && summary->excerpts.count < MOST_EXCERPTS) {
        VECTOR_PUSH(summary->excerpts, (Excerpt){record->value, record->thread, ""});
        copy_text(VECTOR_LAST(summary->excerpts).text, sizeof summary->excerpts.items->text,
                  record);
    } else if (record->kind == RECORD_CLONE) {
        follow_clone(summary, record);
    } else if (record->kind == RECORD_EXEC) {
        set_program(summary, thread_of(summary, record->thread)->process, record_text(record));
    } else if (record->kind == RECORD_PROCESS_EXIT) {
        ProcessSummary *process = process_of(summary, record->thread);
        process->ended = true;
        process->end_time = summary->clock.now;
        process->status = (int)record->value;
    } else if (record->thread) {
        ThreadSummary *thread = thread_of(summary, record->thread);
        follow_thread(thread, record);
        follow_faults(thread, event, summary->clock.now, record);
        follow_activity(thread, record);
    }
}

Summary summarise(const char *path, void (*visit)(const Summary *, uint64_t event, const Record *))
{
    Summary summary = {0};
    TraceReader *reader = reader_open(path, false);
    if (!visit)
        reader_use_skims(reader);
    header_read(&summary.header, reader);
    for (Record record; !summary.complete && reader_next(reader, &record);) {
        if (visit)
            visit(&summary, reader_totals(reader)->events, &record);
        follow(&summary, reader_totals(reader)->events, &record);
    }
    summary.totals = *reader_totals(reader);
    reader_close(reader);
    return summary;
}

const ThreadSummary *summary_thread(const Summary *summary, uint64_t id)
{
    size_t index = thread_index(summary, id);
    bool found = index < summary->threads.count && summary->threads.items[index].id == id;
    return found ? &summary->threads.items[index] : NULL;
}

const ProcessSummary *summary_process(const Summary *summary, uint64_t id)
{
    size_t index = process_index(summary, id);
    bool found = index < summary->processes.count && summary->processes.items[index].id == id;
    return found ? &summary->processes.items[index] : NULL;
}

const Fault *summary_first_fault(const Summary *summary)
{
    const Fault *first = NULL;
    VECTOR_EACH (thread, summary->threads)
        if (thread->fault.event && (!first || thread->fault.event < first->event))
            first = &thread->fault;
    return first;
}

Stack summary_fault_stack(const Summary *summary, const Fault *fault)
{
    const ThreadSummary *thread = summary_thread(summary, fault->thread);
    Stack stack = thread && thread->activity ? thread->activity->stack : (Stack){0};
    for (size_t i = stack.count; i-- > 0;) /* a handler may have faulted in the same place */
        if (stack.items[i].pc == fault->pc && (!i || stack.items[i - 1].kind == PLACE_SIGNAL))
            return (Stack){.items = stack.items + i, .count = stack.count - i};
    return (Stack){0};
}

const char *summary_thread_name(const ThreadSummary *thread)
{
    return thread->activity && *thread->activity->java_name ? thread->activity->java_name
                                                            : thread->name;
}

const ThreadSummary *summary_awaited(const Summary *summary, const ThreadSummary *thread)
{
    return thread->activity ? summary_thread(summary, thread->activity->blocker.owner) : NULL;
}

/* Thousands of threads may wait for a cycle that they are not in. Brent's method notices that. */
const ThreadSummary *summary_cycle(const Summary *summary, const ThreadSummary *thread)
{
    const ThreadSummary *lowest = thread;
    const ThreadSummary *landmark = thread;
    const ThreadSummary *member = summary_awaited(summary, thread);
    for (size_t steps = 1; member && member != thread && member != landmark; steps++) {
        lowest = member->id < lowest->id ? member : lowest;
        landmark = steps & (steps - 1) ? landmark : member;
        member = summary_awaited(summary, member);
    }
    return member == thread ? lowest : NULL;
}

void summary_free(Summary *summary)
{
    VECTOR_EACH (thread, summary->threads)
        forget_activity(thread);
    VECTOR_EACH (process, summary->processes)
        free(process->program);
    VECTOR_FREE(summary->processes);
    VECTOR_FREE(summary->threads);
    VECTOR_FREE(summary->excerpts);
    header_free(&summary->header);
}
