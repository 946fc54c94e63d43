/* Process and thread ids are ours, above any that the kernel can give. The id just below the first
 * process's stands for Reprise's own parent. */
#include "engine/kernel/handlers.h"

#include <unistd.h>

Task *task_by_id(const Kernel *kernel, int64_t id)
{
    size_t index;
    VECTOR_SEARCH(index, kernel->tasks, task, (*task)->id < id);
    bool found = index < kernel->tasks.count && kernel->tasks.items[index]->id == id;
    return found ? kernel->tasks.items[index] : NULL;
}

Group *group_by_id(const Kernel *kernel, int64_t id)
{
    VECTOR_EACH (group, kernel->groups)
        if ((*group)->id == id)
            return *group;
    return NULL;
}

Group *group_containing(const Kernel *kernel, int64_t id)
{
    const Task *task = task_by_id(kernel, id);
    return task ? task->group : group_by_id(kernel, id);
}

pid_t real_pid(const Kernel *kernel, int32_t id)
{
    const Group *group = group_containing(kernel, id);
    if (group)
        return group->real;
    VECTOR_EACH (leader, kernel->leaders)
        if (leader->id == id)
            return leader->real;
    return id == kernel->first_id - 1 && getppid() ? getppid() : id;
}

int32_t virtual_pid(const Kernel *kernel, pid_t real)
{
    VECTOR_EACH (group, kernel->groups)
        if ((*group)->real == real)
            return (*group)->id;
    for (size_t i = kernel->leaders.count; i-- > 0;) /* the kernel reuses its ids */
        if (kernel->leaders.items[i].real == real)
            return kernel->leaders.items[i].id;
    return real && real == getppid() ? kernel->first_id - 1 : real;
}

void translate_pid_at(const Call *call, uint64_t address)
{
    pid_t pid;
    if (READ_VALUE(call, address, pid)) {
        pid = virtual_pid(call->kernel, pid);
        REPLY(call, address, pid, 0);
    }
}

long do_getppid(Call *call)
{
    return call->group->parent;
}

long do_get_leader(Call *call)
{
    long result = pass(call);
    return result > 0 ? virtual_pid(call->kernel, (pid_t)result) : result;
}

static void note_leader(Kernel *kernel, const Group *group)
{
    if (getpgid(group->real) == group->real &&
        (!kernel->leaders.count || VECTOR_LAST(kernel->leaders).id != group->id))
        VECTOR_PUSH(kernel->leaders, (IdPair){group->real, group->id});
}

/* A child is not really its parent's, so it has to make the call itself. */
long do_setpgid(Call *call)
{
    int32_t id = (int32_t)call->argument[0];
    Group *group = id ? group_by_id(call->kernel, id) : call->group;
    if (!group || (group != call->group && group->parent != call->group->id))
        return -ESRCH;
    if (!group->process)
        return 0;
    call_translate(call);
    long result = tracee_call(&group->process->tracee, CALL(SYS_setpgid, 0, call->argument[1]));
    note_leader(call->kernel, group);
    return result;
}

long do_setsid(Call *call)
{
    long result = do_get_leader(call);
    note_leader(call->kernel, call->group);
    return result;
}

long do_pidfd_open(Call *call)
{
    const Group *group = group_containing(call->kernel, (int32_t)call->argument[0]);
    long fd = pass(call);
    if (fd >= 0 && group)
        special_attach(call->kernel, call->group, (int)fd, SPECIAL_PROCESS, -1)->value =
            (uint64_t)group->id;
    return fd;
}
