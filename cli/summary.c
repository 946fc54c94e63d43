/* Follows threads and processes through a trace's records. */
#include "cli/summary.h"

static ThreadSummary *thread_of(Summary *summary, uint64_t id)
{
    size_t index;
    VECTOR_SEARCH(index, summary->threads, thread, thread->id < id);
    if (index == summary->threads.count || summary->threads.items[index].id != id)
        VECTOR_INSERT(summary->threads, index, (ThreadSummary){.id = id, .process = id});
    return &summary->threads.items[index];
}

static ProcessSummary *process_of(Summary *summary, uint64_t id)
{
    size_t index;
    VECTOR_SEARCH(index, summary->processes, process, process->id < id);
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
    memcpy(child->name, parent.name, sizeof child->name);
    if (record->clone.sharing == SHARES_PROCESS)
        child->process = parent.process;
    else
        set_program(summary, child->id,
                    format_text("%s", process_of(summary, parent.process)->program));
}

static void follow_thread(ThreadSummary *thread, const Record *record)
{
    if (record_is_event(record->kind)) {
        thread->ticks += record->event.ticks;
        thread->events++;
        thread->ended = false; /* an exec can give an ended leader's id to another thread */
    } else if (record->kind == RECORD_NAME) {
        snprintf(thread->name, sizeof thread->name, "%.*s", (int)record->size,
                 (const char *)record->data);
    } else if (record->kind == RECORD_WAIT) {
        thread->wait = record->wait.kind < WAIT_KINDS ? (WaitKind)record->wait.kind : WAIT_NONE;
        thread->wait_object = record->wait.object;
    } else if (record->kind == RECORD_WAKE || record->kind == RECORD_THREAD_EXIT) {
        thread->wait = WAIT_NONE;
        thread->ended = record->kind == RECORD_THREAD_EXIT;
    }
}

static void follow(Summary *summary, const Record *record)
{
    summary->records++;
    summary->counts[record->kind]++;
    summary->ticks += record_is_event(record->kind) ? record->event.ticks : 0;
    if (record->kind == RECORD_END) {
        summary->complete = true;
        summary->status = (int)record->value;
    } else if (record->kind == RECORD_CLONE) {
        follow_clone(summary, record);
    } else if (record->kind == RECORD_EXEC) {
        set_program(summary, thread_of(summary, record->thread)->process, record_text(record));
    } else if (record->kind == RECORD_PROCESS_EXIT) {
        ProcessSummary *process = process_of(summary, record->thread);
        process->ended = true;
        process->status = (int)record->value;
    } else if (record->thread) {
        follow_thread(thread_of(summary, record->thread), record);
    }
}

Summary summarise(const char *path, void (*visit)(const Summary *, uint64_t event, const Record *))
{
    Summary summary = {0};
    TraceReader *reader = reader_open(path, false);
    header_read(&summary.header, reader);
    for (Record record; !summary.complete && reader_next(reader, &record);) {
        if (visit)
            visit(&summary, reader_totals(reader)->events, &record);
        follow(&summary, &record);
    }
    summary.totals = *reader_totals(reader);
    reader_close(reader);
    return summary;
}

void summary_free(Summary *summary)
{
    VECTOR_EACH (process, summary->processes)
        free(process->program);
    VECTOR_FREE(summary->processes);
    VECTOR_FREE(summary->threads);
    header_free(&summary->header);
}
