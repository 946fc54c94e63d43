/* The birth and death of threads and processes. */
#include "engine/kernel/handlers.h"

#include <sys/wait.h>

enum { LARGEST_ID = (1 << 28) - 1 }; /* a CPU clock's id must have room for it */

Group *group_create(Kernel *kernel, Process *process, int32_t parent)
{
    Group *group = allocate_zeroed(sizeof *group);
    group->id = process->id;
    group->parent = parent;
    group->real = process->tracee.pid;
    group->process = process;
    group->started_at = engine_now(kernel->engine);
    VECTOR_PUSH(kernel->groups, group);
    return group;
}

void task_register(Kernel *kernel, Task *task)
{
    size_t index;
    VECTOR_SEARCH(index, kernel->tasks, other, (*other)->id < task->id);
    VECTOR_INSERT(kernel->tasks, index, task);
    task->thread = engine_thread(kernel->engine, (uint64_t)task->id);
    task->scheduled = false;
    task_make_ready(kernel, task, false);
}

Task *task_create(Kernel *kernel, Group *group, int32_t id)
{
    Task *task = allocate_zeroed(sizeof *task);
    task->id = id;
    task->group = group;
    VECTOR_PUSH(group->tasks, task);
    task_register(kernel, task);
    return task;
}

void task_forget(Kernel *kernel, Task *task)
{
    Group *group = task->group;
    wait_clear(kernel, task);
    task_drop_kept_file(task);
    for (size_t i = group->pending.count; i-- > 0;)
        if (group->pending.items[i].target == task->id)
            VECTOR_REMOVE(group->pending, i);
    VECTOR_REMOVE_VALUE(kernel->tasks, task);
    VECTOR_REMOVE_VALUE(group->tasks, task);
    VECTOR_FREE(task->awaited_fds);
    free(task);
}

void task_rename(Kernel *kernel, Task *task, const char *name)
{
    emit(kernel, &(Record){.kind = RECORD_NAME,
                           .thread = (uint64_t)task->id,
                           .data = name,
                           .size = strnlen(name, THREAD_NAME_SIZE - 1)});
    task->is_sampler |= task->thread->role == ROLE_SAMPLER;
}

static Group *copy_group(Kernel *kernel, const Group *parent, int32_t id, uint64_t flags)
{
    Group *child = group_create(kernel, engine_process(kernel->engine, (uint64_t)id),
                                flags & CLONE_PARENT ? parent->parent : parent->id);
    child->exit_signal = (int)(flags & CSIGNAL) < SIGNAL_LIMIT ? (int)(flags & CSIGNAL) : 0;
    child->not_dumpable = parent->not_dumpable;
    child->file_limit = parent->file_limit;
    child->memory_limit = parent->memory_limit;
    child->heap_start = parent->heap_start;
    child->heap_end = parent->heap_end;
    child->stack_bottom = parent->stack_bottom;
    child->stack_start = parent->stack_start;
    memcpy(child->actions, parent->actions, sizeof child->actions);
    descriptors_inherit(child, parent);
    return child;
}

/* A thread shares everything with its process; a process can share only memory. */
static bool is_supported(uint64_t flags)
{
    const uint64_t thread = CLONE_THREAD | CLONE_VM | CLONE_SIGHAND | CLONE_FILES | CLONE_FS;
    const uint64_t free_choice = CSIGNAL | CLONE_VM | CLONE_VFORK | CLONE_PARENT | CLONE_SETTLS |
                                 CLONE_PARENT_SETTID | CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID |
                                 CLONE_SYSVSEM | CLONE_DETACHED | CLONE_UNTRACED | CLONE_IO;
    uint64_t rest = flags & ~free_choice;
    return !rest || ((flags & thread) == thread && !(rest & ~thread) && !(flags & CLONE_VFORK));
}

static long wait_for_vfork_child(Call *call, int32_t id)
{
    group_by_id(call->kernel, id)->vfork_parent = call->task->id;
    return call_block(
        call, (Wait){.kind = WAIT_VFORK, .object = (uint64_t)id, .restart = UNINTERRUPTIBLE});
}

long do_clone(Call *call)
{
    Kernel *kernel = call->kernel;
    const CloneArguments forms[] = {[CLONE_GIVEN] = arch_clone_arguments(call->argument),
                                    [CLONE_AS_FORK] = {.flags = SIGCHLD},
                                    [CLONE_AS_VFORK] = {.flags = CLONE_VM | CLONE_VFORK | SIGCHLD}};
    CloneArguments given = forms[call->entry.variant];
    uint64_t flags = (uint32_t)given.flags;
    if (!is_supported(flags))
        return call_unsupported(call, "with flags", flags, -EINVAL);
    if (kernel->next_id > LARGEST_ID)
        return -EAGAIN;
    int32_t id = kernel->next_id;
    Sharing sharing = flags & CLONE_THREAD ? SHARES_PROCESS
                      : flags & CLONE_VM   ? SHARES_MEMORY
                                           : SHARES_NOTHING;
    bool sets_tls = flags & CLONE_SETTLS;
    if (sets_tls && given.tls >= ARCH_USER_LIMIT)
        return -EPERM;
    long result = emit(kernel, &(Record){.kind = RECORD_CLONE,
                                         .thread = (uint64_t)call->task->id,
                                         .clone = {(uint64_t)id, sharing, given.stack, sets_tls,
                                                   sets_tls ? given.tls : 0}});
    if (result < 0)
        return result;
    kernel->next_id++;

    Task *child = task_create(
        kernel,
        sharing == SHARES_PROCESS ? call->group : copy_group(kernel, call->group, id, flags), id);
    child->mask = call->task->mask;
    child->affinity = call->task->affinity;
    child->nice = call->task->nice;
    if (sharing == SHARES_NOTHING || flags & CLONE_VFORK)
        child->alternate_stack = call->task->alternate_stack;
    if (flags & CLONE_CHILD_CLEARTID)
        child->clear_tid = given.child_tid;
    if (flags & CLONE_CHILD_SETTID)
        task_write(kernel, child, given.child_tid, &id, sizeof id);
    if (flags & CLONE_PARENT_SETTID)
        task_write(kernel, call->task, given.parent_tid, &id, sizeof id);
    return flags & CLONE_VFORK ? wait_for_vfork_child(call, id) : id;
}

void release_vfork_parent(Kernel *kernel, Group *group)
{
    Task *parent = task_by_id(kernel, group->vfork_parent);
    group->vfork_parent = 0;
    if (parent && parent->wait.kind == WAIT_VFORK) {
        wait_finish(kernel, parent, group->id);
        attend_to(kernel, parent->group);
    }
}

void group_exit(Kernel *kernel, Group *group, int status)
{
    futex_release_group(kernel, group);
    for (size_t i = group->tasks.count; i-- > 0;)
        task_forget(kernel, group->tasks.items[i]);
    group->cpu_time = group->process->cpu_time;
    group->process = NULL;
    group->status = status;
    group->stopped = group->has_news = false;
    emit(kernel, &(Record){.kind = RECORD_PROCESS_EXIT,
                           .thread = (uint64_t)group->id,
                           .value = (uint32_t)status});
    VECTOR_FREE(group->tasks);
    VECTOR_FREE(group->pending);
    timers_remove(kernel, group, NULL, false);
    descriptors_review(kernel, group);
    origins_review(kernel);
    retry_later(kernel, WAIT_IPC); /* its semaphore operations are undone */
    if (group->id == kernel->first_id) {
        kernel->first_status = status;
        kernel->orphaned_at = wall_now();
        if (status && !kernel->has_hung)
            excerpts_store(kernel);
    }
    release_vfork_parent(kernel, group);
    reparent_children(kernel, group);
    notify_parent(kernel, group);
}

long do_exit_group(Call *call)
{
    int status = W_EXITCODE((int)(call->argument[0] & 0xff), 0);
    stacks_at_exit(call->kernel, call->task, status);
    group_exit(call->kernel, call->group, status);
    return CALL_NO_RESULT;
}

long do_exit(Call *call)
{
    if (call->group->tasks.count == 1)
        return do_exit_group(call);
    futex_release_all(call->kernel, call->task);
    emit(call->kernel, &(Record){.kind = RECORD_THREAD_EXIT, .thread = (uint64_t)call->task->id});
    task_forget(call->kernel, call->task);
    return CALL_NO_RESULT;
}
