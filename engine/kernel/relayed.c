/* The model's part in a relay (arch/relay.h): saying which calls the runtime may make, and taking
 * in those that it has made. A descriptor is granted once the model has seen it used. */
#include "engine/kernel/handlers.h"

#include <fcntl.h>
#include <poll.h>

static bool is_plain_read(long number)
{
    return number == SYS_read || number == SYS_pread64 || number == SYS_recvfrom;
}

static bool is_poll(const Syscall *entry)
{
    return entry->handler == do_poll || entry->handler == do_epoll_wait;
}

void relay_note_use(const Call *call)
{
    Group *group = call->group;
    DescriptorUse use = {(int)call->argument[0], call->task->id,
                         is_plain_read(call->number) ? call->argument[1] : 0};
    if (is_poll(&call->entry))
        use = (DescriptorUse){ANY_POLL, use.task, call->argument[call->entry.handler != do_poll]};
    size_t index = 0;
    while (index < RELAY_GRANTS - 1 &&
           (group->uses[index].fd != use.fd || group->uses[index].task != use.task))
        index++;
    if (!use.buffer && group->uses[index].fd == use.fd)
        use.buffer = group->uses[index].buffer;
    memmove(group->uses + 1, group->uses, index * sizeof use);
    group->uses[0] = use;
}

static bool is_plain(const Kernel *kernel, const Descriptor *entry)
{
    if (entry->special || kernel->has_io_signals)
        return false;
    if (entry->kind == FD_PIPE || entry->kind == FD_SOCKET || entry->kind == FD_EVENTS)
        return entry->flags_epoch == kernel->flags_epoch;
    return entry->kind == FD_FILE ? !origin_by_inode(kernel, entry->device, entry->inode)
                                  : entry->kind == FD_DEVICE;
}

static bool grant(const Kernel *kernel, const Group *group, const DescriptorUse *use, Grant *given)
{
    Range safe = team_safe_memory(group->process->space, use->buffer, true);
    *given = (Grant){.fd = use->fd, .start = safe.start, .end = safe.end};
    if (use->fd == ANY_POLL)
        return true;
    if ((size_t)use->fd >= group->descriptors.count)
        return false;
    const Descriptor *entry = &group->descriptors.items[use->fd];
    given->flags = entry->status_flags;
    given->blocks = entry->kind >= FD_PIPE && !(entry->status_flags & O_NONBLOCK);
    given->is_shared = entry->inherited;
    given->is_output = entry->stream;
    given->waits_freely = !entry->inherited &&
                          (entry->kind != FD_SOCKET || entry->untimed_epoch == kernel->flags_epoch);
    return is_plain(kernel, entry);
}

static void add_reader(Kernel *kernel, Team *team, const DescriptorUse *use)
{
    const Task *task = task_by_id(kernel, use->task);
    if (!task || task->wait.kind != WAIT_DESCRIPTOR || task->kept || task->progress.done)
        return;
    long number = arch_syscall_number(&task->thread->registers);
    const Syscall *entry = syscall_entry(number);
    uint8_t runner = is_plain_read(number) || (entry && is_poll(entry))
                         ? team_add(team, kernel->engine, task->thread)
                         : NO_RUNNER;
    if (runner != NO_RUNNER)
        team->relay->runners[runner].awaits_input = true;
}

/* Those that have waited least are the likeliest to be woken next. */
static void list_waiters(Kernel *kernel, const Space *space, Team *team)
{
    enum { LIKELY_WAITERS = 4 };
    RelayRules *rules = &team->relay->rules;
    size_t count = kernel->futex_waiters.count;
    rules->waiter_count = (uint32_t)count;
    for (size_t i = count; count < RELAY_WAITERS && i-- > 0;) {
        const FutexWaiter *waiter = &kernel->futex_waiters.items[i];
        bool is_here = waiter->key.owner == (uint64_t)space;
        rules->waiters[i] = (RelayWaiter){is_here ? waiter->key.offset : 0, waiter->bits,
                                          count - i <= LIKELY_WAITERS
                                              ? team_add(team, kernel->engine, waiter->task->thread)
                                              : NO_RUNNER};
    }
}

bool kernel_grant_relay(Kernel *kernel, Team *team)
{
    const Group *group = task_by_id(kernel, team->threads[0]->id)->group;
    if (group->pending.count)
        return false;
    RelayRules *rules = &team->relay->rules;
    rules->grant_count = 0;
    for (const DescriptorUse *use = group->uses; use < group->uses + RELAY_GRANTS; use++)
        if (use->task && grant(kernel, group, use, &rules->grants[rules->grant_count])) {
            rules->grant_count++;
            add_reader(kernel, team, use);
        }
    list_waiters(kernel, group->process->space, team);
    uint64_t time = NEVER;
    for (uint8_t i = 0; i < team->count; i++)
        time = smaller(time, time_until_due(kernel, team->threads[i]));
    rules->due = saturating_add(engine_now(kernel->engine), time);
    return true;
}

static const void *data_of(const Call *call)
{
    const void *data = team_data(call->relay, call->outcome);
    if (!data)
        engine_fail_corrupted(call->task->thread);
    return data;
}

/* The program has run on since, so what a futex wait read must come from the log. */
bool relayed_read(const Call *call, void *bytes, size_t size)
{
    uint32_t word = (uint32_t)call->argument[2];
    if (size != sizeof word && size != call->outcome->size)
        engine_fail_corrupted(call->task->thread);
    memcpy(bytes, size == sizeof word ? &word : data_of(call), size);
    return true;
}

long relayed_result(const Call *call)
{
    const Outcome *outcome = call->outcome;
    Record moved = {.kind = RECORD_WRITE,
                    .thread = (uint64_t)call->task->id,
                    .value = outcome->address,
                    .data = data_of(call),
                    .size = outcome->size};
    if (moved.size && call->entry.handler == do_write)
        journal_output(call, outcome->address, moved.data, moved.size);
    else if (moved.size)
        journal(call->kernel, &moved);
    return outcome->result;
}

void relay_watch_descriptors(Kernel *kernel)
{
    VECTOR_EACH (id, kernel->unwatched) {
        Task *task = task_by_id(kernel, *id);
        if (task->wait.kind == WAIT_DESCRIPTOR && !task->awaited_fds.count)
            wait_retry(kernel, task);
    }
    kernel->unwatched.count = 0;
}

static void take_in(Kernel *kernel, Task *task, const Relay *relay, const Outcome *outcome,
                    bool blocks)
{
    Call call = call_of_task(kernel, task);
    call.relay = relay;
    call.outcome = outcome;
    long result = call.number == SYS_futex || is_poll(&call.entry) ? call.entry.handler(&call)
                  : blocks ? call_block_on(&call, (int)call.argument[0], POLLIN)
                           : relayed_result(&call);
    if (result != (blocks ? CALL_BLOCKED : outcome->result))
        engine_fail_corrupted(task->thread);
    /* Watching a descriptor costs a stop, and its input will probably come within the relay. */
    if (blocks && task->wait.kind == WAIT_DESCRIPTOR)
        VECTOR_PUSH(kernel->unwatched, task->id);
    if (!blocks)
        call_complete(kernel, task, result);
}

void relay_take_leg(Kernel *kernel, Task *task, const Stop *stop)
{
    const RelayLeg *leg = stop->leg;
    if (leg->is_call)
        take_in(kernel, task, stop->team->relay, &leg->outcome, leg->ends_turn);
    if (!leg->next_reads)
        return;
    Task *reader = task_by_id(kernel, stop->team->threads[leg->next]->id);
    if (reader->wait.kind != WAIT_DESCRIPTOR)
        engine_fail_corrupted(task->thread);
    wait_clear(kernel, reader);
    take_in(kernel, reader, stop->team->relay, &leg->next_read, false);
}

void relay_finish_call(Kernel *kernel, Task *task, long result)
{
    Call call = call_of_task(kernel, task);
    if (result > 0)
        record_output(&call,
                      &(Buffers){&(struct iovec){(void *)call.argument[1], (size_t)result}, 1, 1});
    if (result > 0 && descriptor(kernel, task->group, (int)call.argument[0])->kind >= FD_PIPE) {
        task->progress.done = (uint64_t)result;
        if (call_may_block(&call, (int)call.argument[0])) {
            call_dispatch(kernel, task);
            return;
        }
    }
    call_complete(kernel, task, result);
}
