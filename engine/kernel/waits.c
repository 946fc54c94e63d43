/* No call ever blocks in the real kernel. A task that must wait is set aside here, and its call is
 * made again when what it waits for may have happened, when its time is up, or for a signal. */
#include "engine/kernel/call.h"

#include <sys/epoll.h>
#include <unistd.h>

void task_make_ready(Kernel *kernel, Task *task, bool timed_out)
{
    if (task->scheduled || task->wait.kind != WAIT_NONE)
        return;
    task->scheduled = true;
    kernel->hooks.ready(kernel->hooks.context, task->id, timed_out);
}

void wait_clear(Kernel *kernel, Task *task)
{
    if (task->wait.kind == WAIT_FUTEX)
        futex_forget(kernel, task);
    VECTOR_EACH (fd, task->awaited_fds) {
        epoll_ctl(kernel->poller, EPOLL_CTL_DEL, *fd, NULL);
        close(*fd);
    }
    task->awaited_fds.count = 0;
    if (task->wait.kind != WAIT_NONE)
        kernel->waiting[task->wait.kind]--;
    task->wait = (Wait){0};
}

void call_await_fd(Call *call, int fd, uint32_t events, Wait *wait)
{
    int ours =
        call->progress->interruption || call->relay ? -1 : tracee_borrow_fd(call->tracee, fd);
    if (ours < 0)
        return;
    struct epoll_event interest = {.events = events, .data.u32 = (uint32_t)call->task->id};
    if (epoll_ctl(call->kernel->poller, EPOLL_CTL_ADD, ours, &interest) < 0 && errno != EPERM)
        fail("cannot wait for the program's descriptor %d: %s", fd, strerror(errno));
    VECTOR_PUSH(call->task->awaited_fds, ours);
    wait->on_outside |= descriptor(call->kernel, call->group, fd)->leads_outside;
}

long call_block(Call *call, Wait wait)
{
    Kernel *kernel = call->kernel;
    Task *task = call->task;
    const SignalAction *interruption = task->progress.interruption;
    if (interruption) {
        bool again = wait.restart == RESTART_ALWAYS ||
                     (wait.restart == RESTART_IF_ASKED && interruption->flags & SA_RESTART);
        return again ? CALL_AGAIN : -EINTR;
    }
    if (!wait.deadline)
        wait.deadline = NEVER;
    uint64_t now = engine_now(kernel->engine);
    if (task->is_sampler && wait.deadline != NEVER && wait.deadline > now)
        wait.deadline += kernel->hooks.delay_sampler(kernel->hooks.context, wait.deadline - now);
    if (!task->progress.resumed)
        journal(kernel,
                &(Record){.kind = RECORD_WAIT,
                          .thread = (uint64_t)task->id,
                          .wait = {wait.kind, wait.object,
                                   wait.deadline == NEVER
                                       ? 0
                                       : larger(wait.deadline - smaller(wait.deadline, now), 1)}});
    task->progress.resumed = true;
    task->wait = wait;
    kernel->waiting[wait.kind]++;
    kernel->earliest_deadline = smaller(kernel->earliest_deadline, wait.deadline);
    if (call->group->pending.count)
        attend_to(kernel, call->group);
    return CALL_BLOCKED;
}

void wait_finish(Kernel *kernel, Task *task, long result)
{
    wait_clear(kernel, task);
    call_complete(kernel, task, result);
}

void wait_retry(Kernel *kernel, Task *task)
{
    wait_clear(kernel, task);
    call_dispatch(kernel, task);
}

/* No call that blocks creates or ends a task when it is retried, so the list holds still. */
void waits_retry_kinds(Kernel *kernel)
{
    uint32_t kinds = kernel->retry_kinds;
    kernel->retry_kinds = 0;
    for (WaitKind kind = 0; kind < WAIT_KINDS; kind++)
        for (size_t i = 0; kinds >> kind & 1 && kernel->waiting[kind] && i < kernel->tasks.count;
             i++)
            if (kernel->tasks.items[i]->wait.kind == kind)
                wait_retry(kernel, kernel->tasks.items[i]);
}

void waits_expire(Kernel *kernel)
{
    uint64_t now = engine_now(kernel->engine);
    if (now < kernel->earliest_deadline)
        return;
    kernel->earliest_deadline = NEVER;
    VECTOR_EACH (each, kernel->tasks) {
        Task *task = *each;
        if (task->wait.kind != WAIT_NONE && task->wait.deadline <= now) {
            if (task->is_sampler)
                journal(kernel, &(Record){.kind = RECORD_SAMPLE,
                                          .thread = (uint64_t)task->id,
                                          .value = SAMPLE_WAKE});
            task->progress.timed_out = true;
            wait_retry(kernel, task);
        }
        if (task->wait.kind != WAIT_NONE)
            kernel->earliest_deadline = smaller(kernel->earliest_deadline, task->wait.deadline);
    }
}

static int compare_tasks(const void *left, const void *right)
{
    uint32_t a = ((const struct epoll_event *)left)->data.u32;
    uint32_t b = ((const struct epoll_event *)right)->data.u32;
    return (a > b) - (a < b);
}

void waits_poll_descriptors(Kernel *kernel)
{
    struct epoll_event ready[256];
    int count = kernel->waiting[WAIT_DESCRIPTOR]
                    ? epoll_wait(kernel->poller, ready, COUNT_OF(ready), 0)
                    : 0;
    if (count <= 0)
        return;
    qsort(ready, (size_t)count, sizeof *ready, compare_tasks); /* the kernel's order may vary */
    for (int i = 0; i < count; i++) {
        Task *task = task_by_id(kernel, ready[i].data.u32);
        if (task && task->wait.kind == WAIT_DESCRIPTOR)
            wait_retry(kernel, task);
    }
}
