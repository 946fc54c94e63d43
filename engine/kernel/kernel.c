/* The model's top level: what happens at a stop, and between turns. */
#include "engine/kernel/call.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <unistd.h>

/* How long the outside world can go unnoticed. */
#define SWEEP_INTERVAL (10 * MILLISECOND)

void journal(Kernel *kernel, const Record *record)
{
    writer_append(kernel->trace, record);
    kernel->hooks.observe(kernel->hooks.context, record);
    if (record->kind == RECORD_OUTPUT && record->size)
        excerpts_note(kernel, record->thread, record->data, record->size);
    if (record->kind == RECORD_HANG) {
        stacks_at_hang(kernel);
        excerpts_store(kernel);
    }
}

long emit(Kernel *kernel, const Record *effect)
{
    long result = engine_apply(kernel->engine, effect);
    if (result == 0)
        journal(kernel, effect);
    return result;
}

void complain(Kernel *kernel, char *message)
{
    VECTOR_EACH (earlier, kernel->complaints)
        if (strcmp(*earlier, message) == 0) {
            free(message);
            return;
        }
    notice("%s", message);
    VECTOR_PUSH(kernel->complaints, message);
}

void random_fill(Kernel *kernel, void *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word = random_next(&kernel->random);
        if (!kernel->virtual_clock)
            must(getrandom(&word, sizeof word, 0), "get random bytes");
        memcpy((char *)bytes + done, &word, smaller(sizeof word, size - done));
    }
}

/* If Reprise fails, what the program wrote to shared mappings must still reach the files. */
static Kernel *running_kernel;

static void save_shared_files(void)
{
    Kernel *kernel = running_kernel;
    running_kernel = NULL;
    if (kernel)
        origins_push(kernel, false);
}

static void settle(Kernel *kernel)
{
    while (kernel->needs_attention || kernel->retry_kinds) {
        waits_retry_kinds(kernel);
        kernel->needs_attention = false;
        for (size_t i = 0; i < kernel->groups.count; i++) {
            Group *group = kernel->groups.items[i];
            if (!group->needs_attention)
                continue;
            group->needs_attention = false;
            kernel->needs_attention = true; /* the list may change under us */
            if (group->process && group->process->tracee.gone)
                group_exit(kernel, group, group->process->tracee.status);
            else if (group->process)
                signals_deliver(kernel, group);
        }
    }
}

Kernel *kernel_start(Engine *engine, TraceWriter *trace, const TraceHeader *header,
                     const Inheritance *inheritance, KernelHooks hooks)
{
    Kernel *kernel = allocate_zeroed(sizeof *kernel);
    *kernel = (Kernel){.engine = engine,
                       .trace = trace,
                       .hooks = hooks,
                       .virtual_clock = header->virtual_clock,
                       .random = ~header->seed,
                       .first_id = (int32_t)header->first_thread,
                       .next_id = (int32_t)header->first_thread + 1,
                       .next_file_id = 1,
                       .flags_epoch = 1,
                       .earliest_deadline = NEVER,
                       .poller = (int)must(epoll_create1(EPOLL_CLOEXEC), "create an epoll set")};
    running_kernel = kernel;
    atexit(save_shared_files);
    outside_start(kernel);
    if (kernel->virtual_clock)
        prepare_rendezvous();

    Group *group = group_create(kernel, engine->processes.items[0], kernel->first_id - 1);
    for (int number = 1; number < SIGNAL_LIMIT; number++)
        if (inheritance->ignored_signals & signal_bit(number))
            group->actions[number].handler = (uint64_t)SIG_IGN;
    Task *task = task_create(kernel, group, group->id);
    task->mask = inheritance->blocked_signals;
    for (uint64_t cpu = 0; cpu < engine->cpus; cpu++)
        CPU_SET(cpu, &task->affinity);
    descriptors_start(kernel, group);
    clock_start(kernel);
    finish_exec(kernel, task);
    limits_start(group);
    settle(kernel);
    return kernel;
}

void kernel_destroy(Kernel *kernel)
{
    running_kernel = NULL;
    close(kernel->poller);
    close(kernel->signal_fd);
    VECTOR_FREE(kernel->tasks);
    VECTOR_FREE(kernel->groups);
    VECTOR_FREE(kernel->leaders);
    VECTOR_FREE(kernel->futex_waiters);
    VECTOR_FREE(kernel->unwatched);
    VECTOR_FREE(kernel->timers);
    VECTOR_FREE(kernel->origins);
    VECTOR_FREE(kernel->inputs);
    VECTOR_EACH (cache, kernel->class_caches) {
        free(cache->path);
        close(cache->fd);
    }
    VECTOR_FREE(kernel->class_caches);
    strings_free(&kernel->files_made);
    strings_free(&kernel->complaints);
    if (kernel->symbols)
        symbols_destroy(kernel->symbols);
    free(kernel);
}

/* Addresses mean nothing in another run, so a fault also gets a name that does. */
static void note_place(Kernel *kernel, const Thread *thread, const siginfo_t *fault)
{
    uint64_t pc = thread->registers.pc;
    const Region *region = region_at(thread->process->space, pc);
    char *place =
        region && region->file
            ? format_text("%s+%#lx", basename(region->file->name), region_offset_of(region, pc))
            : format_text("%s", region ? "generated code" : "unmapped memory");
    journal(kernel, &(Record){.kind = RECORD_PLACE,
                              .thread = (uint64_t)thread->id,
                              .value = (uint64_t)fault->si_addr,
                              .data = place,
                              .size = strlen(place)});
    free(place);
}

void kernel_use_checksums(Kernel *kernel)
{
    kernel->next_checksum = 1;
}

/* As often as a third of the time allows. */
static void note_checksums(Kernel *kernel, const Thread *thread)
{
    uint64_t start = kernel->next_checksum ? wall_now() : 0;
    const Space *space = thread->process->space;
    if (start <= kernel->next_checksum)
        return;
    VECTOR_EACH (region, space->regions) {
        uint64_t digest = region->protection & PROT_WRITE ? space_checksum(space, region) : 0;
        if (region->protection & PROT_WRITE && !thread->process->tracee.gone)
            journal(kernel,
                    &(Record){.kind = RECORD_CHECKSUM,
                              .thread = (uint64_t)thread->id,
                              .checksum = {region->start, region->end - region->start, digest}});
    }
    kernel->next_checksum = start + (wall_now() - start) * 3;
}

void kernel_handle_stop(Kernel *kernel, Thread *thread, const Stop *stop)
{
    Task *task = task_by_id(kernel, thread->id);
    kernel->current = kernel->last_to_run = task->id;
    if (thread->role == ROLE_NONE)
        kernel->program_ran_at = engine_now(kernel->engine);
    if (stop->event.kind == RECORD_SYSCALL)
        task->progress = (Progress){.fd = -1};
    if (stop->leg) { /* nothing from outside can come in here, for the program has run on */
        journal(kernel, &stop->event);
        relay_take_leg(kernel, task, stop);
        kernel->current = 0;
        return;
    }
    const Relay *relay = stop->team ? stop->team->relay : NULL;
    bool is_made = relay && relay->has_made_call && stop->event.kind == RECORD_SYSCALL;
    if (is_made) /* for the SIGPIPE that it may have raised */
        kernel->calling = task->id;
    outside_collect(kernel, task->group);
    journal(kernel, &stop->event);
    note_checksums(kernel, thread);
    relay_watch_descriptors(kernel);
    clock_follow_wall(kernel, task->id);
    if (is_made) {
        relay_finish_call(kernel, task, relay->made_result);
    } else if (stop->event.kind == RECORD_SYSCALL) {
        call_dispatch(kernel, task);
    } else if (stop->event.kind == RECORD_FAULT) {
        note_place(kernel, thread, &stop->fault);
        signal_force(kernel, task, &stop->fault, stop->access);
    } else if (stop->event.kind == RECORD_ENTROPY) {
        Record entropy = {.kind = RECORD_RANDOM, .thread = (uint64_t)task->id};
        random_fill(kernel, &entropy.value, sizeof entropy.value);
        emit(kernel, &entropy);
    }
    settle(kernel);
    kernel->current = 0;
}

uint64_t time_until_due(const Kernel *kernel, const Thread *running)
{
    return smaller(time_until(kernel, (Clock){TIME_MONOTONIC, 0}, kernel->earliest_deadline),
                   timers_time_left(kernel, running));
}

static bool waits_on_outside(const Kernel *kernel)
{
    bool may = kernel->waiting[WAIT_DESCRIPTOR] || kernel->waiting[WAIT_FILE_LOCK];
    for (size_t i = 0; may && i < kernel->tasks.count; i++)
        if (kernel->tasks.items[i]->wait.on_outside)
            return true;
    return false;
}

uint64_t kernel_next_timeout(const Kernel *kernel, bool with_jvms_own)
{
    uint64_t deadline = NEVER;
    VECTOR_EACH (task, kernel->tasks)
        if ((*task)->wait.kind != WAIT_NONE &&
            (with_jvms_own || (*task)->thread->role == ROLE_NONE))
            deadline = smaller(deadline, (*task)->wait.deadline);
    return smaller(time_until(kernel, (Clock){TIME_MONOTONIC, 0}, deadline),
                   timers_time_left(kernel, NULL));
}

/* An idle JVM wakes twenty times a second, which would make a day's sleep take a minute to skip.
 * A timeout may always be late, so the JVM's own are, the more so the longer nothing else runs. */
static uint64_t time_to_skip(const Kernel *kernel, uint64_t until_due)
{
    enum { LATENESS_RATIO = 64 };
    uint64_t skip = (engine_now(kernel->engine) - kernel->program_ran_at) / LATENESS_RATIO;
    return skip > until_due ? larger(until_due, smaller(skip, kernel_next_timeout(kernel, false)))
                            : until_due;
}

static void let_time_pass(Kernel *kernel, uint64_t longest)
{
    uint64_t wanted = smaller(time_until_due(kernel, NULL), longest);
    if (kernel->virtual_clock && wanted != NEVER && !waits_on_outside(kernel)) {
        clock_advance(kernel, smaller(time_to_skip(kernel, wanted), longest));
        return;
    }
    uint64_t before = wall_now();
    uint64_t due =
        saturating_add(kernel->virtual_clock ? before : engine_now(kernel->engine), wanted);
    struct pollfd sources[] = {{kernel->poller, POLLIN, 0}, {kernel->signal_fd, POLLIN, 0}};
    struct timespec timeout = to_timespec(smaller(due - smaller(due, before), SWEEP_INTERVAL));
    ppoll(sources, COUNT_OF(sources), &timeout, NULL);
    if (sources[1].revents)
        kernel->swept_at = 0;
    uint64_t after = wall_now();
    if (!kernel->virtual_clock)
        clock_advance(kernel, after - smaller(after, engine_now(kernel->engine)));
    else if (wanted != NEVER)
        clock_advance(kernel, smaller(after - before, wanted));
}

void kernel_poll(Kernel *kernel)
{
    if (wall_now() - kernel->swept_at >= SWEEP_INTERVAL)
        outside_sweep(kernel);
    timers_fire(kernel);
    settle(kernel);
    waits_poll_descriptors(kernel);
    waits_expire(kernel);
    settle(kernel);
}

void kernel_idle(Kernel *kernel, uint64_t longest)
{
    let_time_pass(kernel, longest);
    kernel_poll(kernel);
}

void kernel_signal(Kernel *kernel, int32_t id, int number)
{
    Group *group = group_containing(kernel, id);
    if (group)
        signal_send(kernel, group,
                    (PendingSignal){.info = signal_info(number, SI_USER, kernel->first_id - 1)});
    settle(kernel);
}

Thread *kernel_runnable(const Kernel *kernel, int32_t id)
{
    const Task *task = task_by_id(kernel, id);
    return task && task->wait.kind == WAIT_NONE && !task->group->stopped ? task->thread : NULL;
}

Thread *kernel_claim(Kernel *kernel, int32_t id)
{
    Task *task = task_by_id(kernel, id);
    Thread *thread = kernel_runnable(kernel, id);
    if (task)
        task->scheduled = thread != NULL;
    return thread;
}

uint64_t kernel_ticks_until_due(const Kernel *kernel, const Thread *thread)
{
    return clock_line_ticks(&kernel->engine->clock, time_until_due(kernel, thread));
}

bool kernel_finished(const Kernel *kernel, int *status)
{
    *status = kernel->first_status;
    return !kernel->tasks.count;
}
