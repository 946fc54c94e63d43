/* The replayer is the engine's other source of events. It applies effects until it reads an event,
 * runs that thread to there, and checks that it arrived in the same state. */
#include "replayer/replayer.h"

#include "engine/engine.h"

#include <errno.h>
#include <unistd.h>
#include <xxhash.h>

typedef struct {
    EventSource source;
    TraceReader *reader;
    Engine *engine;
    Record expected;
    int status;
    bool hung;
} Replayer;

static uint64_t event_number(const Replayer *replayer)
{
    return reader_totals(replayer->reader)->events;
}

static void print_event(const char *label, const Record *event)
{
    fprintf(stderr, "  %s: %s", label, record_layouts[event->kind].name);
    if (event->kind == RECORD_SYSCALL || event->kind == RECORD_FAULT)
        fprintf(stderr, " %lu", event->event.number);
    fprintf(stderr, " at pc %#lx after %lu ticks, register digest %08lx\n", event->event.pc,
            event->event.ticks, event->event.digest);
}

static _Noreturn void diverged(const Replayer *replayer, const Thread *thread, const Record *actual,
                               const char *how)
{
    notice("replay diverged at event %lu, in thread %d (%s): %s", event_number(replayer),
           thread->id, thread->name, how);
    if (actual) {
        print_event("recorded", &replayer->expected);
        print_event("replayed", actual);
    }
    arch_registers_print(&thread->registers, stderr);
    exit(EXIT_REPRISE);
}

static Thread *running_thread(const Replayer *replayer, const Record *record)
{
    Thread *thread = engine_thread(replayer->engine, record->thread);
    if (!thread || !thread->process->space)
        reader_damaged(replayer->reader, "it names a thread that does not exist");
    return thread;
}

/* The bytes come from the replayed program's memory; the trace holds only their digest. */
static void repeat_output(const Replayer *replayer, const Record *output)
{
    static uint8_t from_memory[RECORD_MAX_DATA];
    const Thread *thread = running_thread(replayer, output);
    size_t size = output->output.size;
    if (size > sizeof from_memory ||
        (output->output.stream != STDOUT_FILENO && output->output.stream != STDERR_FILENO))
        reader_damaged(replayer->reader, "an output record is malformed");
    if (size && (!space_read(thread->process->space, output->output.address, from_memory, size) ||
                 (uint32_t)XXH3_64bits(from_memory, size) != output->output.digest))
        diverged(replayer, thread, NULL, "its output differs");
    if (!write_fully((int)output->output.stream, size ? from_memory : output->data,
                     size ? size : output->size))
        fail("cannot write the program's output: %s", strerror(errno));
}

static void apply(const Replayer *replayer, const Record *effect)
{
    long result = engine_apply(replayer->engine, effect);
    if (result < 0)
        fail("cannot replay the %s record after event %lu, for thread %lu: %s",
             record_layouts[effect->kind].name, event_number(replayer), effect->thread,
             strerror((int)-result));
}

static bool next_goal(EventSource *source, Goal *goal)
{
    Replayer *replayer = (Replayer *)source;
    Record *record = &replayer->expected;
    do {
        if (!reader_next(replayer->reader, record))
            fail("%s ends before its program did; replayed %lu events, up to its last whole frame",
                 reader_path(replayer->reader), event_number(replayer));
        if (record->kind == RECORD_END) {
            replayer->status = (int)record->value;
            return false;
        }
        replayer->hung |= record->kind == RECORD_HANG;
        if (record->kind == RECORD_OUTPUT)
            repeat_output(replayer, record);
        else
            apply(replayer, record);
    } while (!record_is_event(record->kind));

    if (event_number(replayer) % 64 == 0)
        placement_review(replayer->engine);
    Thread *thread = running_thread(replayer, record);
    /* Other events stop the thread by themselves, perhaps by taking one tick back. */
    bool is_preemption = record->kind == RECORD_PREEMPT;
    *goal =
        (Goal){.thread = thread,
               .ticks = saturating_add(thread->ticks_at_event,
                                       saturating_add(record->event.ticks, is_preemption ? 0 : 2)),
               .pc = is_preemption ? record->event.pc : 0};
    return true;
}

static void stopped(EventSource *source, Thread *thread, const Stop *stop)
{
    const Replayer *replayer = (Replayer *)source;
    const Record *expected = &replayer->expected;
    const Record *actual = &stop->event;
    thread->process->tracee.arrived.count = 0; /* signals from outside are no part of the run */
    if (stop->gone)
        fail("the replayed process was killed from outside, at event %lu", event_number(replayer));
    if (actual->kind != expected->kind || actual->event.ticks != expected->event.ticks ||
        actual->event.pc != expected->event.pc)
        diverged(replayer, thread, actual, "it stopped somewhere else");
    if (actual->event.digest != expected->event.digest ||
        actual->event.number != expected->event.number)
        diverged(replayer, thread, actual, "its registers differ");
}

static void check_machine(const TraceHeader *header, const TraceReader *reader)
{
    const char *path = reader_path(reader);
    if (strcmp(header->isa, ARCH_NAME) != 0)
        fail("%s was recorded on %s, and this machine is %s", path, header->isa, ARCH_NAME);
    if (header->page_size != (uint64_t)getpagesize())
        fail("%s was recorded with pages of %lu bytes, and this machine has %d", path,
             header->page_size, getpagesize());
    CpuModel cpu;
    if (header->cpu.count != sizeof cpu)
        reader_damaged(reader, "its description of the processor is malformed");
    memcpy(&cpu, header->cpu.items, sizeof cpu);
    const char *missing = arch_cpu_missing_feature(&cpu);
    if (missing)
        fail("%s needs a processor with %s, which this one lacks", path, missing);
    if (!arch_cpu_same_vendor(&cpu))
        notice("%s was recorded on another vendor's processor; the replay may diverge", path);
}

int replay_trace(const char *path)
{
    Replayer replayer = {.source = {next_goal, stopped}, .reader = reader_open(path, true)};
    TraceHeader header;
    header_read(&header, replayer.reader);
    check_machine(&header, replayer.reader);
    replayer.engine = engine_create(&header, NULL);
    engine_run(replayer.engine, &replayer.source);
    engine_destroy(replayer.engine);
    header_free(&header);
    reader_close(replayer.reader);
    return replayer.hung ? EXIT_HUNG : exit_status_of(replayer.status);
}
