/* The recorder is the engine's live source of events: the scheduler says who runs, and the kernel
 * model says what each stop leads to. */
#include "recorder/recorder.h"

#include "engine/kernel/kernel.h"

#include <unistd.h>

enum {
    STOP_COST_TICKS = 2000,   /* so that a thread that only makes calls has an end to its turn */
    SHORTEST_RUN_TICKS = 2000 /* so that a fast timer cannot leave the program no time at all */
};

typedef struct {
    EventSource source;
    Kernel *kernel;
    Scheduler scheduler;
    Turn turn; /* what is left of it; no thread between turns */
    int status;
} Recorder;

static void on_ready(void *context, int32_t thread, bool timed_out)
{
    scheduler_add(&((Recorder *)context)->scheduler, thread,
                  timed_out ? READY_TIMED_OUT : READY_WOKEN);
}

static uint64_t on_sampler(void *context, uint64_t interval)
{
    Scheduler *scheduler = &((Recorder *)context)->scheduler;
    return scheduler->policy->delay_sampler(scheduler, interval);
}

/* The thread whose turn it is, or null when none is left. */
static Thread *thread_to_run(Recorder *recorder)
{
    Turn *turn = &recorder->turn;
    Thread *thread = kernel_claim(recorder->kernel, turn->thread);
    if (thread && turn->ticks)
        return thread;
    kernel_poll(recorder->kernel, false);
    if (thread) /* behind those that its turn has woken */
        scheduler_add(&recorder->scheduler, turn->thread, READY_PREEMPTED);
    for (thread = NULL; !thread && !kernel_finished(recorder->kernel, &recorder->status);) {
        if (scheduler_next(&recorder->scheduler, turn))
            thread = kernel_claim(recorder->kernel, turn->thread);
        else
            kernel_poll(recorder->kernel, true);
    }
    if (thread && thread->role == ROLE_COMPILER)
        turn->ticks *= recorder->scheduler.policy->compiler_share;
    return thread;
}

static bool next_goal(EventSource *source, Goal *goal)
{
    Recorder *recorder = (Recorder *)source;
    Thread *thread = thread_to_run(recorder);
    if (!thread)
        return false;
    const Turn *turn = &recorder->turn;
    uint64_t until_due =
        larger(kernel_ticks_until_due(recorder->kernel, thread), SHORTEST_RUN_TICKS);
    *goal = (Goal){.thread = thread,
                   .ticks = thread->ticks + smaller(turn->ticks, until_due),
                   .instructions = turn->instructions,
                   .hints = recorder->scheduler.ready.count ? turn->hints : 0};
    return true;
}

static void stopped(EventSource *source, Thread *thread, const Stop *stop)
{
    Recorder *recorder = (Recorder *)source;
    uint64_t used =
        stop->event.kind == RECORD_PREEMPT ? NEVER : stop->event.event.ticks + STOP_COST_TICKS;
    recorder->turn.ticks -= smaller(recorder->turn.ticks, used);
    kernel_handle_stop(recorder->kernel, thread, stop);
}

static Strings copy_strings(char *const *strings)
{
    Strings copy = {0};
    for (; *strings; strings++)
        VECTOR_PUSH(copy, format_text("%s", *strings));
    return copy;
}

static TraceHeader describe(const RecordOptions *options)
{
    char *directory = getcwd(NULL, 0);
    TraceHeader header = {.isa = format_text("%s", ARCH_NAME),
                          .policy = format_text("%s", options->policy->name),
                          .directory = format_text("%s", directory ? directory : ""),
                          .arguments = copy_strings(options->command),
                          .environment = copy_strings(environ),
                          .seed = options->seed,
                          .cpus = options->cpus,
                          .virtual_clock = options->virtual_clock,
                          .page_size = (uint64_t)getpagesize()};
    free(directory);
    CpuModel cpu;
    arch_cpu_probe(&cpu);
    VECTOR_APPEND(header.cpu, &cpu, sizeof cpu);
    kernel_choose_origin(&header);
    return header;
}

int record_command(const RecordOptions *options)
{
    Inheritance inheritance = kernel_inheritance();
    Tracee first;
    int error = tracee_spawn(&first, options->command);
    if (error)
        return -error;
    TraceHeader header = describe(options);
    const char *path;
    int fd = options->open_trace(options->context, &path);
    TraceWriter *trace = writer_open(fd, path); /* before the engine pins us to one core */
    header_write(&header, trace);
    Engine *engine = engine_create(&header, &first);

    Recorder recorder = {.source = {next_goal, stopped},
                         .scheduler = scheduler_create(options->policy, options->seed)};
    recorder.kernel = kernel_start(engine, trace, &header, &inheritance,
                                   (KernelHooks){&recorder, on_ready, on_sampler});
    engine_run(engine, &recorder.source);
    writer_append(trace, &(Record){.kind = RECORD_END, .value = (uint32_t)recorder.status});
    writer_close(trace);

    kernel_destroy(recorder.kernel);
    engine_destroy(engine);
    scheduler_free(&recorder.scheduler);
    header_free(&header);
    return recorder.status;
}
