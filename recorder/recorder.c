/* The recorder is the engine's live source of events: the scheduler says who runs, and the kernel
 * model says what each stop leads to. */
#include "recorder/recorder.h"

#include "engine/forecast.h"
#include "engine/snapshot.h"
#include "recorder/pacer.h"

#include <unistd.h>

struct Recorder {
    EventSource source;
    const RecordOptions *options;
    Engine *engine;
    Kernel *kernel;
    TraceWriter *trace;
    Scheduler scheduler;
    Turn turn;          /* what is left of it; no thread between turns */
    Candidate returner; /* its thread, as it goes back to the scheduler */
    uint64_t creator;
    uint64_t goal_ticks;
    Team team;
    bool owes_poll; /* turns have ended inside a relay, with no look outside */
    Spins spins;
    int status;
    HangWatch *watch;   /* null if hangs are not looked for */
    Prober *prober;     /* null if sites are not */
    Steering *steering; /* null without a schedule */
    Redirector redirector;
    Snapshot *snapshot;
    Starts starts;
    Follower follower;
    bool has_branched;
    int32_t branch_process;
    uint64_t work_at_branch;
    uint64_t outward_calls;
    uint64_t last_sound_call;
};

static void add_candidate(Recorder *recorder, Candidate candidate)
{
    const Thread *thread = engine_thread(recorder->engine, (uint64_t)candidate.thread);
    candidate.is_compiler = thread && thread->role == ROLE_COMPILER;
    uint64_t last_start = recorder->options->search.last_start;
    candidate.is_creator = (uint64_t)candidate.thread == recorder->creator &&
                           (!last_start || recorder->starts.by_program.count < last_start);
    scheduler_add(&recorder->scheduler, candidate, engine_now(recorder->engine));
}

static void on_ready(void *context, int32_t thread, bool timed_out)
{
    Recorder *recorder = context;
    add_candidate(recorder, (Candidate){.thread = thread,
                                        .readiness = timed_out ? READY_TIMED_OUT : READY_WOKEN});
    if (recorder->turn.ends_at_wake)
        recorder->turn.ticks = 0;
}

static uint64_t on_sampler(void *context, uint64_t interval)
{
    return scheduler_delay_sampler(&((Recorder *)context)->scheduler, interval);
}

static uint64_t next_timeout(void *context, bool with_jvms_own)
{
    return kernel_next_timeout(((Recorder *)context)->kernel, with_jvms_own);
}

static void on_record(void *context, const Record *record)
{
    Recorder *recorder = context;
    if (recorder->prober)
        prober_observe(recorder->prober, record);
    if (recorder->steering)
        steering_observe(recorder->steering, record);
    if (recorder->redirector.substitutes)
        redirector_observe(&recorder->redirector, recorder->engine, record);
    if (!recorder->watch && record->kind != RECORD_CLONE)
        return;
    const Thread *thread = engine_thread(recorder->engine, record->thread);
    if (record->kind == RECORD_CLONE && thread && thread->role == ROLE_NONE)
        recorder->creator = record->thread;
    if (!recorder->watch)
        return;
    starts_observe(&recorder->starts, record, thread ? thread->role : ROLE_NONE);
    hang_observe(recorder->watch, record, thread);
}

static void on_claim(void *context, const char *name)
{
    const RecordOptions *options = ((Recorder *)context)->options;
    options->search.claim(options->context, name);
}

static char *on_redirect(void *context, const Process *process, const char *path, bool is_exec)
{
    return redirector_path(&((Recorder *)context)->redirector, process, path, is_exec);
}

static bool has_holds(const Recorder *recorder)
{
    return recorder->scheduler.holds.count ||
           (recorder->steering && steering_has_holds(recorder->steering));
}

/* Returns how long the kernel may let time pass before we must look again. */
static uint64_t look_for_hang(Recorder *recorder)
{
    Scheduler *scheduler = &recorder->scheduler;
    if (!recorder->watch)
        return NEVER;
    if (hang_is_suspected(recorder->watch) && scheduler->policy != &policy_fair) {
        scheduler_restart(scheduler, &policy_fair, scheduler->random);
        if (recorder->prober)
            prober_end(recorder->prober);
    }
    if (recorder->steering && hang_is_suspected(recorder->watch))
        steering_end(recorder->steering);
    bool idle = !scheduler->ready.count && !has_holds(recorder);
    uint64_t patience = hang_review(recorder->watch, recorder->kernel, idle);
    return idle ? patience : NEVER;
}

/* The thread whose turn it is, or null when none is left. */
static Thread *thread_to_run(Recorder *recorder)
{
    Turn *turn = &recorder->turn;
    if (recorder->owes_poll && kernel_runnable(recorder->kernel, turn->thread) && turn->ticks)
        kernel_poll(recorder->kernel);
    recorder->owes_poll = false;
    Thread *thread = kernel_claim(recorder->kernel, turn->thread);
    if (thread && turn->ticks)
        return thread;
    if (thread && turn->ends_in_sample)
        kernel_hasten_sample(recorder->kernel, thread);
    kernel_poll(recorder->kernel);
    if (thread) /* behind those that its turn has woken */
        add_candidate(recorder, recorder->returner);
    for (thread = NULL; !thread && !kernel_finished(recorder->kernel, &recorder->status);) {
        uint64_t patience = look_for_hang(recorder);
        if (recorder->steering)
            patience = smaller(patience, steering_review(recorder->steering));
        if (!scheduler_next(&recorder->scheduler, turn, engine_now(recorder->engine)))
            kernel_idle(recorder->kernel,
                        smaller(patience, scheduler_patience(&recorder->scheduler)));
        else if (!recorder->steering || !steering_withholds(recorder->steering, turn->thread))
            thread = kernel_claim(recorder->kernel, turn->thread);
    }
    return thread;
}

static void change_course(Recorder *recorder, Course course)
{
    kernel_reseed(recorder->kernel, course.seed, course.policy->name);
    scheduler_restart(&recorder->scheduler, course.policy, course.seed);
    recorder->turn.ticks = 0;
    if (recorder->steering)
        steering_begin(recorder->steering, recorder->kernel, recorder->options->trial);
    if (course.policy->site_bits)
        prober_begin(recorder->prober,
                     engine_process(recorder->engine, (uint64_t)recorder->branch_process),
                     course.seed, course.policy->site_bits, course.survey);
}

static bool can_fork(Recorder *recorder)
{
    return !recorder->snapshot && kernel_can_branch(recorder->kernel);
}

static void reach_branch(Recorder *recorder, int32_t thread)
{
    const RecordOptions *options = recorder->options;
    const Thread *last = engine_thread(recorder->engine, (uint64_t)thread);
    recorder->has_branched = true;
    recorder->branch_process = last ? last->process->id : 0;
    if (!recorder->snapshot)
        recorder->work_at_branch = hang_work_done(recorder->watch);
    if (can_fork(recorder))
        options->search.at_fork(options->context, recorder);
    change_course(recorder, options->search.choose_course(options->context));
}

static Thread *take_from_scheduler(Recorder *recorder, int32_t id)
{
    return scheduler_take(&recorder->scheduler, id) ? kernel_claim(recorder->kernel, id) : NULL;
}

/* Meanwhile the scheduler only keeps the list of who is ready. False once the guide has ended. */
static bool follow_guide(Recorder *recorder, Goal *goal)
{
    Follower *follower = &recorder->follower;
    if (kernel_claim(recorder->kernel, recorder->turn.thread))
        add_candidate(recorder, recorder->returner);
    recorder->turn = (Turn){0};
    for (int32_t id; (id = follower_prepare(follower, recorder->kernel, recorder->engine));
         follower_skip(follower)) {
        Thread *thread = take_from_scheduler(recorder, id);
        if (!thread) {
            kernel_poll(recorder->kernel);
            thread = take_from_scheduler(recorder, id);
        }
        if (thread) {
            recorder->turn.thread = id;
            *goal = follower_goal(follower, thread);
            return true;
        }
    }
    follower->guide = NULL;
    if (recorder->options->search.branch_after &&
        !kernel_finished(recorder->kernel, &recorder->status))
        reach_branch(recorder, follower->last_thread);
    return false;
}

static bool next_goal(EventSource *source, Goal *goal)
{
    Recorder *recorder = (Recorder *)source;
    if (recorder->follower.guide && follow_guide(recorder, goal))
        return true;
    Thread *thread = thread_to_run(recorder);
    if (!thread)
        return false;
    const Turn *turn = &recorder->turn;
    const Scheduler *scheduler = &recorder->scheduler;
    uint64_t until_due =
        larger(kernel_ticks_until_due(recorder->kernel, thread), SHORTEST_RUN_TICKS);
    *goal = (Goal){.thread = thread,
                   .ticks = thread->ticks + smaller(turn->ticks, until_due),
                   .instructions = turn->instructions,
                   .hints = scheduler->ready.count || has_holds(recorder) ? turn->hints : 0};
    recorder->goal_ticks = goal->ticks;
    if (recorder->prober)
        prober_before_run(recorder->prober, thread, scheduler);
    else if (recorder->steering)
        steering_before_run(recorder->steering, thread);
    else if (pacer_prepare(&recorder->team, recorder->kernel, recorder->engine, scheduler, turn))
        goal->team = &recorder->team;
    return true;
}

static Readiness readiness_after(Recorder *recorder, const Thread *thread, const Stop *stop)
{
    if (stop->at_site)
        return READY_AT_SITE;
    if (stop->event.kind != RECORD_PREEMPT)
        return READY_AFTER_CALL;
    bool gave_way = thread->ticks < recorder->goal_ticks;
    if (spins_repeat(&recorder->spins, &stop->event) || gave_way)
        return READY_SPINNING;
    return recorder->turn.is_cut_short && thread->role == ROLE_NONE ? READY_AT_SITE
                                                                    : READY_PREEMPTED;
}

/* If the branch comes too late for a snapshot, the one before such a call is the next best. */
static void before_outward_call(Recorder *recorder)
{
    enum { MOST_CALLS_TRIED = 1000 };
    const RecordOptions *options = recorder->options;
    if (++recorder->outward_calls > MOST_CALLS_TRIED || !can_fork(recorder))
        return;
    recorder->last_sound_call = recorder->outward_calls;
    if (recorder->outward_calls == options->search.fork_before)
        options->search.at_fork(options->context, recorder);
}

static void stopped(EventSource *source, Thread *thread, const Stop *stop)
{
    Recorder *recorder = (Recorder *)source;
    Turn *turn = &recorder->turn;
    bool ends =
        stop->event.kind == RECORD_PREEMPT || stop->at_site || (turn->calls && !--turn->calls);
    if (recorder->steering && steering_after_run(recorder->steering, thread, stop))
        ends = false;
    turn->ticks -= ends ? turn->ticks : smaller(turn->ticks, work_of(&stop->event));
    recorder->returner =
        (Candidate){.thread = thread->id, .readiness = readiness_after(recorder, thread, stop)};
    if (recorder->prober)
        recorder->returner.visit = prober_after_run(recorder->prober, thread, stop);
    if (recorder->follower.guide)
        follower_note(&recorder->follower, &stop->event);
    uint64_t branch_after = recorder->options->search.branch_after;
    if (branch_after && !recorder->has_branched && kernel_may_reach_outside(thread, stop))
        before_outward_call(recorder);
    kernel_handle_stop(recorder->kernel, thread, stop);
    if (recorder->steering && steering_ends_turn(recorder->steering))
        turn->ticks = 0;
    if (branch_after && !recorder->has_branched && !recorder->follower.guide &&
        recorder->starts.by_program.count >= branch_after)
        reach_branch(recorder, turn->thread);
}

static uint64_t leg_ended(void *context, Stop *stop, Thread *next)
{
    Recorder *recorder = context;
    engine_conclude(recorder->engine, stop->thread, stop);
    stopped(&recorder->source, stop->thread, stop);
    if (!stop->leg->is_call)
        add_candidate(recorder, recorder->returner);
    if (stop->leg->ends_turn)
        pacer_switch(recorder->kernel, recorder->engine, &recorder->scheduler, &recorder->turn,
                     stop, next);
    else if (next != stop->thread)
        engine_fail_corrupted(next);
    recorder->owes_poll |= stop->leg->ends_turn;
    recorder->goal_ticks = next->ticks + stop->leg->next_budget;
    return 0;
}

pid_t recorder_fork(Recorder *recorder)
{
    bool has_new_probes =
        recorder->prober && prober_prepare(recorder->prober, recorder->engine->processes.items[0]);
    if (!recorder->snapshot) {
        recorder->work_at_branch = hang_work_done(recorder->watch);
        kernel_drop_locks(recorder->kernel);
        writer_flush(recorder->trace);
        writer_drain(recorder->trace);
        recorder->snapshot = snapshot_take(recorder->engine);
    } else if (has_new_probes) {
        snapshot_save_window(recorder->snapshot);
    }
    pid_t run = snapshot_fork(recorder->snapshot);
    if (!run) {
        writer_resume(recorder->trace);
        kernel_branch(recorder->kernel);
    }
    return run;
}

bool recorder_rewind(Recorder *recorder)
{
    writer_rewind(recorder->trace);
    return snapshot_restore(recorder->snapshot);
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
    if (options->search.guide)
        guide_choose_origin(options->search.guide, options->search.job, &header);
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

    Recorder recorder = {
        .source = {next_goal, stopped}, .options = options, .engine = engine, .trace = trace};
    recorder.team = (Team){.leg_ended = leg_ended, .context = &recorder};
    const SearchOptions *search = &options->search;
    recorder.follower = (Follower){.guide = search->guide,
                                   .header = &header,
                                   .end = search->branch_after ? search->branch_after : NEVER};
    uint64_t site_bits = options->policy->site_bits;
    SiteBook *own_book = site_bits && !search->book ? allocate_zeroed(sizeof *own_book) : NULL;
    SiteBook *book = own_book ? own_book : search->book;
    recorder.scheduler =
        (Scheduler){.book = book, .next_timeout = next_timeout, .context = &recorder};
    scheduler_restart(&recorder.scheduler, options->policy, options->seed);
    if (book)
        recorder.prober = prober_create(engine, book);
    if (book && site_bits)
        prober_begin(recorder.prober, NULL, options->seed, site_bits,
                     (Survey){book->count ? NEVER : 0, 1 << ROLE_NONE});
    if (options->hang_limits)
        recorder.watch = hang_watch_create(engine, options->hang_limits);
    if (options->trial)
        recorder.steering = steering_create(engine, &recorder.scheduler, options->spots);
    recorder.redirector.substitutes = search->substitutes;
    char *substitute =
        search->substitutes ? substitute_program(search->substitutes, options->command[0]) : NULL;
    if (substitute)
        VECTOR_PUSH(recorder.redirector.launchers, (int32_t)header.first_thread);
    free(substitute);
    recorder.kernel = kernel_start(engine, trace, &header, &inheritance,
                                   (KernelHooks){&recorder, on_ready, on_sampler, on_record,
                                                 search->claim ? on_claim : NULL,
                                                 search->substitutes ? on_redirect : NULL});
    if (options->trial && !search->branch_after)
        steering_begin(recorder.steering, recorder.kernel, options->trial);
    if (options->checksums)
        kernel_use_checksums(recorder.kernel);
    engine_run(engine, &recorder.source);
    if (search->at_end)
        search->at_end(options->context, trace);
    writer_append(trace, &(Record){.kind = RECORD_END, .value = (uint32_t)recorder.status});
    if (!recorder.snapshot)
        forecasts_save();
    writer_close(trace);

    RecordResult result = {.exit_status = exit_status_of(recorder.status),
                           .phases = starts_finish(&recorder.starts),
                           .work_at_branch = recorder.work_at_branch,
                           .last_sound_call = recorder.last_sound_call,
                           .steps_followed = recorder.follower.exact};
    result.hung = recorder.watch && hang_watch_finish(recorder.watch, &result.needed);
    if (result.hung)
        result.exit_status = EXIT_HUNG;
    kernel_destroy(recorder.kernel);
    engine_destroy(engine);
    scheduler_free(&recorder.scheduler);
    if (recorder.prober)
        prober_destroy(recorder.prober);
    if (recorder.steering)
        steering_destroy(recorder.steering);
    VECTOR_FREE(recorder.redirector.launchers);
    free(own_book);
    header_free(&header);
    return result;
}
