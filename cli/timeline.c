/* `show --timeline`: the trace event format that Perfetto reads. The page holds the same JSON. */
#include "trace/timeline.h"
#include "cli/print.h"

#include <errno.h>
#include <sys/stat.h>

__asm__(".pushsection .rodata\n"
        ".balign 8\n"
        ".globl timeline_page\n"
        "timeline_page: .incbin \"cli/timeline.html\"\n"
        ".byte 0\n"
        ".popsection");
extern const char timeline_page[];
static const char data_mark[] = "@TIMELINE@";

typedef struct {
    FILE *out;
    const Summary *summary;
    uint64_t events;
    uint64_t arrows;
} Writer;

/* In JSON a '<' is always inside a string. Escaped, it cannot end the page's script element. */
static int write_json_text(const char *text, size_t size, void *out)
{
    for (size_t i = 0; i < size; i++)
        if (text[i] == '<')
            fputs("\\u003c", out);
        else
            putc_unlocked(text[i], out);
    return 0;
}

static void write_json(const Writer *writer, json_t *value)
{
    json_dump_callback(value, write_json_text, writer->out, JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(value);
}

/* Times are in microseconds. A double would lose the nanoseconds of a long run. */
static void write_time(const Writer *writer, const char *key, uint64_t time)
{
    fprintf(writer->out, ",\"%s\":%lu.%03lu", key, time / MICROSECOND, time % MICROSECOND);
}

static void begin_event(Writer *writer, char phase, const ThreadSummary *thread, json_t *name)
{
    fprintf(writer->out,
            "%s{\"ph\":\"%c\",\"pid\":%lu,\"tid\":%lu,\"name\":", writer->events++ ? ",\n" : "",
            phase, thread->process, thread->id);
    write_json(writer, name);
}

static void end_event(const Writer *writer, json_t *arguments)
{
    fputs(",\"args\":", writer->out);
    write_json(writer, arguments);
    fputc('}', writer->out);
}

typedef json_t *Describer(const Summary *summary, const TimelineItem *item, json_t *arguments);

static void set_number(json_t *object, const char *key, uint64_t number)
{
    json_object_set_new(object, key, json_integer((json_int_t)number));
}

static json_t *describe_turn(const Summary *summary, const TimelineItem *item, json_t *arguments)
{
    char *call =
        item->turn.last == RECORD_SYSCALL ? syscall_text(summary, item->turn.number) : NULL;
    set_number(arguments, "first_event", item->turn.first_event);
    set_number(arguments, "ticks", item->turn.ticks);
    json_object_set_new(arguments, "ends_at",
                        json_sprintf("%s 0x%lx", call ? call : record_layouts[item->turn.last].name,
                                     item->turn.pc));
    free(call);
    return json_string("running");
}

static json_t *describe_wait(const Summary *summary, const TimelineItem *item, json_t *arguments)
{
    if (item->wait.woken_by)
        json_object_set_new(arguments, "woken_by",
                            json_taken_text(thread_text(summary, item->wait.woken_by)));
    if (item->wait.timed_out)
        json_object_set_new(arguments, "timed_out", json_true());
    return json_taken_text(wait_text(item->wait.kind, item->wait.object));
}

static json_t *describe_busy(const Summary *summary, const TimelineItem *item, json_t *arguments)
{
    (void)summary;
    set_number(arguments, "turns", item->busy.turns);
    set_number(arguments, "running_ns", item->busy.running);
    return json_string("busy");
}

static json_t *describe_signal(const Summary *summary, const TimelineItem *item, json_t *arguments)
{
    (void)summary, (void)arguments;
    return json_taken_text(signal_text((int)item->number));
}

static json_t *describe_sample(const Summary *summary, const TimelineItem *item, json_t *arguments)
{
    (void)summary, (void)arguments;
    return json_string(item->number < SAMPLE_KINDS ? sample_kind_names[item->number] : "sample");
}

static json_t *describe_output(const Summary *summary, const TimelineItem *item, json_t *arguments)
{
    set_number(arguments, "bytes", item->output.size);
    VECTOR_EACH (excerpt, summary->excerpts)
        if (excerpt->output == item->output.ordinal)
            json_object_set_new(arguments, "text", json_text(excerpt->text));
    return json_string(item->output.stream == 1 ? "stdout" : "stderr");
}

/* An item without a describer is named by its category. */
static const struct {
    const char *category;
    char phase;
    Describer *describe;
} forms[ITEM_KINDS] = {[ITEM_TURN] = {"turn", 'X', describe_turn},
                       [ITEM_READY] = {"ready", 'X', NULL},
                       [ITEM_WAIT] = {"wait", 'X', describe_wait},
                       [ITEM_BUSY] = {"busy", 'X', describe_busy},
                       [ITEM_WAKE_UP] = {"wake-up", 's', NULL},
                       [ITEM_CREATION] = {"creation", 's', NULL},
                       [ITEM_SIGNAL] = {"signal", 'i', describe_signal},
                       [ITEM_FAULT] = {"fault", 'i', describe_signal},
                       [ITEM_SAMPLE] = {"sample", 'i', describe_sample},
                       [ITEM_OUTPUT] = {"output", 'i', describe_output}};

/* Each end of an arrow binds to the slice that encloses it. */
static void write_arrow(Writer *writer, const TimelineItem *item)
{
    const char *category = forms[item->kind].category;
    writer->arrows++;
    begin_event(writer, 's', item->source, json_string(category));
    write_time(writer, "ts", item->start);
    fprintf(writer->out, ",\"cat\":\"%s\",\"id\":%lu}", category, writer->arrows);
    begin_event(writer, 'f', item->thread, json_string(category));
    write_time(writer, "ts", item->end);
    fprintf(writer->out, ",\"cat\":\"%s\",\"id\":%lu,\"bp\":\"e\"}", category, writer->arrows);
}

static void write_item(void *context, const TimelineItem *item)
{
    Writer *writer = context;
    const __typeof__(forms[0]) *form = &forms[item->kind];
    if (form->phase == 's') {
        write_arrow(writer, item);
        return;
    }
    json_t *arguments = json_object();
    set_number(arguments, "event", item->event);
    begin_event(writer, form->phase, item->thread,
                form->describe ? form->describe(writer->summary, item, arguments)
                               : json_string(form->category));
    fprintf(writer->out, ",\"cat\":\"%s\"", form->category);
    write_time(writer, "ts", item->start);
    if (form->phase == 'X')
        write_time(writer, "dur", item->end - item->start);
    else
        fputs(",\"s\":\"t\"", writer->out); /* the instant is its thread's alone */
    end_event(writer, arguments);
}

static void write_names(Writer *writer)
{
    const Summary *summary = writer->summary;
    VECTOR_EACH (thread, summary->threads) {
        const ProcessSummary *process = summary_process(summary, thread->id);
        if (process) {
            begin_event(writer, 'M', thread, json_string("process_name"));
            end_event(writer, json_pack("{so}", "name", json_text(process->program)));
        }
        json_t *arguments = json_pack("{so}", "name", json_text(summary_thread_name(thread)));
        if (thread->activity) {
            json_t *stack = json_array();
            VECTOR_EACH (place, thread->activity->stack)
                json_array_append_new(stack, json_taken_text(place_text(place)));
            json_object_set_new(arguments, "stack", stack);
        }
        if (verdict_involves(summary, thread))
            json_object_set_new(arguments, "in_verdict", json_true());
        begin_event(writer, 'M', thread, json_string("thread_name"));
        end_event(writer, arguments);
    }
}

typedef struct {
    const char *name;
    uint64_t time;
} Moment;

/* A hang is declared long after the fact. */
static Moment moment_of_failure(const Summary *summary)
{
    const Fault *fault = verdict_fault(summary);
    if (fault)
        return (Moment){"first fault", fault->time};
    if (summary->hang.kind == RECORD_HANG) {
        uint64_t in_cycle_for = NEVER;
        VECTOR_EACH (thread, summary->threads)
            if (thread->stuck.stuck.kind != WAIT_NONE && summary_cycle(summary, thread))
                in_cycle_for = smaller(in_cycle_for, thread->stuck.stuck.duration);
        uint64_t ago = in_cycle_for == NEVER ? summary->hang.hang.duration : in_cycle_for;
        return (Moment){in_cycle_for == NEVER ? "last progress" : "cycle closes",
                        summary->hang_time - smaller(summary->hang_time, ago)};
    }
    const ThreadSummary *last = verdict_last_thread(summary);
    const ProcessSummary *process = last ? summary_process(summary, last->process) : NULL;
    if (process)
        return (Moment){"crash", process->end_time};
    return (Moment){summary->complete ? "end" : "end of the trace", summary->clock.now};
}

static void write_moment(Writer *writer, Moment moment)
{
    if (!writer->summary->threads.count)
        return;
    begin_event(writer, 'i', writer->summary->threads.items, json_string(moment.name));
    write_time(writer, "ts", moment.time);
    fputs(",\"cat\":\"verdict\",\"s\":\"g\"}", writer->out);
}

static json_t *json_printed(const Summary *summary, void (*print)(FILE *, const Summary *))
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    must(out ? 0 : -1, "write a report");
    print(out, summary);
    fclose(out);
    return json_taken_text(text);
}

static void write_events(const char *trace, const Summary *summary, FILE *out)
{
    Writer writer = {.out = out, .summary = summary};
    Moment moment = moment_of_failure(summary);
    fputs("{\"traceEvents\":[\n", out);
    write_names(&writer);
    TimeSpan detailed = timeline_read(trace, summary, moment.time, write_item, &writer);
    write_moment(&writer, moment);
    if (summary->hang.kind == RECORD_HANG)
        write_moment(&writer, (Moment){"declared hung", summary->hang_time});
    fputs("\n],\"displayTimeUnit\":\"ns\",\"otherData\":{\"command\":", out);
    write_json(&writer, json_printed(summary, print_command));
    fputs(",\"result\":", out);
    write_json(&writer, json_printed(summary, print_result));
    fputs(",\"verdict\":", out);
    write_json(&writer, json_printed(summary, print_verdict));
    write_time(&writer, "failure", moment.time);
    write_time(&writer, "detailed_from", detailed.start);
    write_time(&writer, "detailed_to", detailed.end);
    write_time(&writer, "end", summary->clock.now);
    fputs("}}\n", out);
}

static void check_paths(const char *trace, const char *path)
{
    struct stat input, output;
    if (stat(trace, &input) < 0 || !S_ISREG(input.st_mode))
        fail("a timeline takes two passes over the trace, so %s must be a regular file", trace);
    if (stat(path, &output) == 0 && output.st_dev == input.st_dev && output.st_ino == input.st_ino)
        fail("the timeline %s would replace the trace", path);
}

void write_timeline(const char *trace, const Summary *summary, const char *path)
{
    check_paths(trace, path);
    FILE *out = fopen(path, "we");
    if (!out)
        fail("cannot write %s: %s", path, strerror(errno));
    const char *suffix = strrchr(path, '.');
    const char *mark =
        suffix && strcasecmp(suffix, ".html") == 0 ? strstr(timeline_page, data_mark) : NULL;
    if (mark)
        fwrite(timeline_page, 1, (size_t)(mark - timeline_page), out);
    write_events(trace, summary, out);
    if (mark)
        fputs(mark + strlen(data_mark), out);
    if (fflush(out) != 0 || ferror(out) || fclose(out) != 0)
        fail("cannot write %s: %s", path, strerror(errno));
}
