/* `reprise show`: a trace's summary, as text or JSON. */
#include "cli/cli.h"
#include "cli/print.h"

#include <sys/wait.h>
#include <time.h>

static uint64_t whole_size(const Summary *summary)
{
    return summary->totals.event_bytes + summary->totals.file_bytes;
}

static void print_ending(FILE *out, bool ended, int status)
{
    const char *name = WIFSIGNALED(status) ? sigabbrev_np(WTERMSIG(status)) : NULL;
    if (!ended)
        fputs("still running at the end of the trace", out);
    else if (WIFSIGNALED(status))
        fprintf(out, "killed by signal %d%s%s", WTERMSIG(status), name ? ", SIG" : "",
                name ? name : "");
    else
        fprintf(out, "exit status %d", WEXITSTATUS(status));
}

void print_result(FILE *out, const Summary *summary)
{
    if (summary->hang.kind == RECORD_HANG)
        fputs("hung", out);
    else if (summary->complete)
        print_ending(out, true, summary->status);
    else
        fputs("unknown: the recording was cut short; it replays up to its last whole frame", out);
}

void print_command(FILE *out, const Summary *summary)
{
    VECTOR_EACH (argument, summary->header.arguments) {
        fputs(argument == summary->header.arguments.items ? "" : " ", out);
        print_quoted(out, *argument, strlen(*argument));
    }
}

static void print_word(const char *before, const char *word)
{
    fputs(before, stdout);
    print_quoted(stdout, word, strlen(word));
}

static int by_process(const void *left, const void *right)
{
    const ThreadSummary *a = *(const ThreadSummary *const *)left;
    const ThreadSummary *b = *(const ThreadSummary *const *)right;
    return a->process != b->process ? (a->process > b->process) - (a->process < b->process)
                                    : (a->id > b->id) - (a->id < b->id);
}

static void print_thread(const ThreadSummary *thread)
{
    char *state = thread->wait ? wait_text(thread->wait, thread->wait_object)
                               : format_text("%s", thread->ended ? "ended" : "running");
    printf("  %-9lu %13lu %9lu  %-28s", thread->id, thread->ticks, thread->events, state);
    free(state);
    print_word(" ", summary_thread_name(thread));
    putchar('\n');
}

static void print_threads(const Summary *summary)
{
    VECTOR(const ThreadSummary *) threads = {0};
    VECTOR_EACH (thread, summary->threads)
        VECTOR_PUSH(threads, thread);
    if (threads.count)
        qsort(threads.items, threads.count, sizeof(const ThreadSummary *), by_process);
    size_t next = 0;
    VECTOR_EACH (process, summary->processes) {
        printf("\nprocess %lu", process->id);
        print_word(" ", process->program);
        printf(": ");
        print_ending(stdout, process->ended, process->status);
        printf("\n  %-9s %13s %9s  %-28s %s\n", "thread", "ticks", "events", "last state", "name");
        for (; next < threads.count && threads.items[next]->process <= process->id; next++)
            print_thread(threads.items[next]);
    }
    VECTOR_FREE(threads);
}

static void print_summary(const Summary *summary)
{
    const TraceHeader *header = &summary->header;
    const uint64_t *counts = summary->counts;
    print_whole_verdict(stdout, summary);
    printf("result     ");
    print_result(stdout, summary);
    printf("\ncommand    ");
    print_command(stdout, summary);
    print_word("\ndirectory  ", header->directory);
    time_t started = (time_t)(header->realtime / SECOND);
    char date[64] = "";
    const struct tm *parts = gmtime(&started);
    if (parts)
        strftime(date, sizeof date, "%F %T UTC", parts);
    printf("\nstarted    %s, by the program's clock", date);
    print_word("\nmachine    ", header->isa);
    printf("\noptions    --seed %lu --cpus %lu --clock %s", header->seed, header->cpus,
           header->virtual_clock ? "virtual" : "real");
    print_word(" --policy ", header->policy);
    printf("\nevents     %lu: %lu system calls, %lu preemptions, %lu faults\n",
           summary->totals.events, counts[RECORD_SYSCALL], counts[RECORD_PREEMPT],
           counts[RECORD_FAULT]);
    printf("signals    %lu handled; %lu sampler interrupts\n", counts[RECORD_SIGNAL],
           counts[RECORD_SAMPLE]);
    printf("ticks      %lu\n", summary->ticks);
    printf("size       %lu KiB of events, %lu KiB in %lu mapped files\n",
           summary->totals.event_bytes / KIB, summary->totals.file_bytes / KIB,
           counts[RECORD_FILE]);
    print_threads(summary);
    print_other_stacks(stdout, summary);
}

static json_t *json_status(bool ended, int status)
{
    return ended ? json_integer(exit_status_of(status)) : json_null();
}

static json_t *summary_as_json(const Summary *summary)
{
    const TraceHeader *header = &summary->header;
    json_t *command = json_array();
    VECTOR_EACH (argument, header->arguments)
        json_array_append_new(command, json_text(*argument));
    json_t *processes = json_array();
    VECTOR_EACH (process, summary->processes)
        json_array_append_new(processes,
                              json_pack("{sIsoso}", "id", (json_int_t)process->id, "program",
                                        json_text(process->program), "exit_status",
                                        json_status(process->ended, process->status)));
    json_t *threads = json_array();
    VECTOR_EACH (thread, summary->threads) {
        json_t *entry = json_pack(
            "{sIsIsosIsIsbss?}", "id", (json_int_t)thread->id, "process",
            (json_int_t)thread->process, "name", json_text(summary_thread_name(thread)), "ticks",
            (json_int_t)thread->ticks, "events", (json_int_t)thread->events, "ended", thread->ended,
            "waits_for", thread->wait ? wait_kind_names[thread->wait] : NULL);
        add_activity_to_json(entry, thread);
        json_array_append_new(threads, entry);
    }
    json_t *object = json_pack(
        "{sosbsososososssoso}", "verdict", verdict_as_json(summary), "complete", summary->complete,
        "exit_status",
        summary->hang.kind == RECORD_HANG ? json_integer(EXIT_HUNG)
                                          : json_status(summary->complete, summary->status),
        "command", command, "directory", json_text(header->directory), "isa",
        json_text(header->isa), "clock", header->virtual_clock ? "virtual" : "real", "policy",
        json_text(header->policy), "processes", processes);
    const struct {
        const char *key;
        uint64_t value;
    } numbers[] = {{"seed", header->seed},
                   {"cpus", header->cpus},
                   {"events", summary->totals.events},
                   {"system_calls", summary->counts[RECORD_SYSCALL]},
                   {"preemptions", summary->counts[RECORD_PREEMPT]},
                   {"faults", summary->counts[RECORD_FAULT]},
                   {"signals", summary->counts[RECORD_SIGNAL]},
                   {"sampler_interrupts", summary->counts[RECORD_SAMPLE]},
                   {"ticks", summary->ticks},
                   {"event_bytes", summary->totals.event_bytes},
                   {"trace_bytes", whole_size(summary)}};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        json_object_set_new(object, numbers[i].key, json_integer((json_int_t)numbers[i].value));
    json_object_set_new(object, "threads", threads);
    return object;
}

/* With `with_events`, the records have been streamed as the object's first member. */
static void print_json(const Summary *summary, bool with_events)
{
    json_t *object = summary_as_json(summary);
    fputs(summary->records && with_events ? "\n],"
          : with_events                   ? "{\"records\": [],"
                                          : "{",
          stdout);
    json_dumpf(object, stdout, JSON_INDENT(2) | JSON_EMBED | JSON_REAL_PRECISION(15));
    puts("}");
    json_decref(object);
}

static int run_show(int count, char **arguments)
{
    enum { JSON = 256, EVENTS, TIMELINE };
    static const struct option longs[] = {{"json", no_argument, NULL, JSON},
                                          {"events", no_argument, NULL, EVENTS},
                                          {"timeline", required_argument, NULL, TIMELINE},
                                          HELP_OPTION,
                                          {0}};
    bool as_json = false;
    bool with_events = false;
    const char *timeline = NULL;
    for (int option; (option = next_option(count, arguments, ":h", longs)) != -1;) {
        as_json |= option == JSON;
        with_events |= option == EVENTS;
        timeline = option == TIMELINE ? optarg : timeline;
    }
    const char *trace = trace_argument(count, arguments);
    Summary summary = summarise(trace, !with_events ? NULL
                                       : as_json    ? print_record_as_json
                                                    : print_record);
    if (timeline)
        write_timeline(trace, &summary, timeline);
    if (as_json)
        print_json(&summary, with_events);
    else if (!with_events && !timeline)
        print_summary(&summary);
    else if (!summary.complete)
        notice("the recording was cut short; this goes up to its last whole frame");
    summary_free(&summary);
    return EXIT_SUCCESS;
}

const Command command_show = {
    "show", run_show, "TRACE [OPTION...]", "say why a run failed, and what its trace holds",
    "  --json           print one JSON object\n"
    "  --events         list every event and its effects\n"
    "  --timeline FILE  write each thread's turns and waits as Perfetto's JSON,\n"
    "                   or as a web page if FILE ends in .html\n"};
