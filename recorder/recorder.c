/* The recorder is the engine's live source of events: the scheduler says who runs, and the kernel
 * model says what each stop leads to. */
#include "recorder/recorder.h"

#include "engine/kernel/kernel.h"
#include "recorder/starts.h"

#include <unistd.h>

enum {
    STOP_COST_TICKS = 2000,   /* so that a thread that only makes calls has an end to its turn */
    SHORTEST_RUN_TICKS = 2000 /* so that a fast timer cannot leave the program no time at all */
};

struct Recorder {
    EventSource source;
    const RecordOptions *options;
    Engine *engine;
    Kernel *kernel;
    TraceWriter *trace;
    Scheduler scheduler;
    Turn turn; /* what is left of it; no thread between turns */
    Readiness turn_ended;
    int status;
    HangWatch *watch; /* null if hangs are not looked for */
    Snapshot *snapshot;
    Starts starts;
};

static void on_ready(void *context, int32_t thread, bool timed_out)
{
    Recorder *recorder = context;
    scheduler_add(&recorder->scheduler, thread, timed_out ? READY_TIMED_OUT : READY_WOKEN,
                  engine_now(recorder->engine));
}

static uint64_t on_sampler(void *context, uint64_t interval)
{
    Scheduler *scheduler = &((Recorder *)context)->scheduler;
    return scheduler->policy->delay_sampler(scheduler, interval);
}

static void on_record(void *context, const Record *record)
{
    Recorder *recorder = context;
    starts_observe(&recorder->starts, recorder->engine, record);
    if (recorder->watch)
        hang_observe(recorder->watch, record);
}

/* Returns how long the kernel may let time pass before we must look again. */
static uint64_t look_for_hang(Recorder *recorder)
{
    if (!recorder->watch)
        return NEVER;
    if (hang_is_suspected(recorder->watch))
        recorder->scheduler.policy = &policy_fair;
    bool idle = !recorder->scheduler.ready.count && !recorder->scheduler.holds.count;
    uint64_t patience = hang_review(recorder->watch, recorder->kernel, idle);
    return idle ? patience : NEVER;
}

/* The thread whose turn it is, or null when none is left. */
static Thread *thread_to_run(Recorder *recorder)
{
    Turn *turn = &recorder->turn;
    Thread *thread = kernel_claim(recorder->kernel, turn->thread);
    if (thread && turn->ticks)
        return thread;
    if (thread && turn->ends_in_sample)
        kernel_hasten_sample(recorder->kernel, thread);
    kernel_poll(recorder->kernel);
    if (thread) /* behind those that its turn has woken */
        scheduler_add(&recorder->scheduler, turn->thread, recorder->turn_ended,
                      engine_now(recorder->engine));
    for (thread = NULL; !thread && !kernel_finished(recorder->kernel, &recorder->status);) {
        uint64_t patience = look_for_hang(recorder);
        uint64_t now = engine_now(recorder->engine);
        if (scheduler_next(&recorder->scheduler, turn, now))
            thread = kernel_claim(recorder->kernel, turn->thread);
        else
            kernel_idle(recorder->kernel,
                        smaller(patience, scheduler_patience(&recorder->scheduler, now)));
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
    Turn *turn = &recorder->turn;
    bool ends =
        stop->event.kind == RECORD_PREEMPT || stop->at_site || (turn->calls && !--turn->calls);
    turn->ticks -=
        ends ? turn->ticks : smaller(turn->ticks, stop->event.event.ticks + STOP_COST_TICKS);
    recorder->turn_ended = stop->at_site ? READY_AT_SITE : READY_PREEMPTED;
    uint64_t started = recorder->starts.by_program.count;
    kernel_handle_stop(recorder->kernel, thread, stop);
    const RecordOptions *options = recorder->options;
    if (options->branch && started < options->branch_after &&
        recorder->starts.by_program.count == options->branch_after &&
        kernel_can_branch(recorder->kernel))
        options->branch(options->context, recorder);
}

pid_t recorder_branch(Recorder *recorder, const Branch *branch)
{
    if (!recorder->snapshot) {
        writer_flush(recorder->trace);
        writer_drain(recorder->trace);
        recorder->snapshot = snapshot_take(recorder->engine);
    }
    pid_t run = snapshot_fork(recorder->snapshot);
    if (run)
        return run;
    const char *policy = branch->policy->name;
    writer_resume(recorder->trace);
    writer_append(recorder->trace, &(Record){.kind = RECORD_BRANCH,
                                             .value = branch->seed,
                                             .data = policy,
                                             .size = strlen(policy)});
    kernel_branch(recorder->kernel, branch->seed);
    scheduler_restart(&recorder->scheduler, branch->policy, branch->seed);
    recorder->turn.ticks = 0;
    hang_set_limits(recorder->watch, &branch->hang_limits);
    if (branch->seeks_sites)
        lessons_seek_sites(recorder->engine);
    else
        lessons_arm_sites(recorder->engine, branch->seed, branch->armed_sites);
    return 0;
}

bool recorder_rewind(Recorder *recorder)
{
    writer_rewind(recorder->trace);
    return snapshot_restore(recorder->snapshot);
}

uint64_t recorder_site_count(const Recorder *recorder)
{
    return snapshot_site_count(recorder->snapshot);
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

RecordResult record_command(const RecordOptions *options)
{
    Inheritance inheritance = kernel_inheritance();
    Tracee first;
    int error = tracee_spawn(&first, options->command);
    if (error)
        return (RecordResult){.error = error};
    TraceHeader header = describe(options);
    const char *path;
    int fd = options->open_trace(options->context, &path);
    TraceWriter *trace = writer_open(fd, path); /* before the engine pins us to one core */
    header_write(&header, trace);
    Engine *engine = engine_create(&header, &first);

    Recorder recorder = {.source = {next_goal, stopped},
                         .options = options,
                         .engine = engine,
                         .trace = trace,
                         .turn_ended = READY_PREEMPTED,
                         .scheduler = scheduler_create(options->policy, options->seed)};
    if (options->hang_limits)
        recorder.watch = hang_watch_create(engine, options->hang_limits);
    recorder.kernel = kernel_start(engine, trace, &header, &inheritance,
                                   (KernelHooks){&recorder, on_ready, on_sampler, on_record});
    engine_run(engine, &recorder.source);
    writer_append(trace, &(Record){.kind = RECORD_END, .value = (uint32_t)recorder.status});
    writer_close(trace);

    RecordResult result = {.exit_status = exit_status_of(recorder.status),
                           .first_own_start = starts_finish(&recorder.starts)};
    result.hung = recorder.watch && hang_watch_finish(recorder.watch, &result.needed);
    if (result.hung)
        result.exit_status = EXIT_HUNG;
    kernel_destroy(recorder.kernel);
    engine_destroy(engine);
    scheduler_free(&recorder.scheduler);
    header_free(&header);
    return result;
}
