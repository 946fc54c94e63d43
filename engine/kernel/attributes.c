/* Settings of a thread or process. All of a process's threads are one to the real kernel, so what
 * differs between them is kept here; so is what would get in the tracer's way. */
#include "engine/kernel/handlers.h"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>

static long set_name(Call *call)
{
    char name[THREAD_NAME_SIZE] = "";
    if (!call_read_string(call, call->argument[1], name, sizeof name - 1) && !name[sizeof name - 2])
        return -EFAULT;
    task_rename(call->kernel, call->task, name);
    return call->task->id == call->group->id ? pass(call) : 0;
}

static bool is_harmless_option(int option)
{
    static const int options[] = {
        PR_GET_KEEPCAPS,     PR_SET_KEEPCAPS,    PR_CAPBSET_READ,         PR_CAPBSET_DROP,
        PR_GET_SECUREBITS,   PR_SET_SECUREBITS,  PR_CAP_AMBIENT,          PR_GET_TIMERSLACK,
        PR_SET_TIMERSLACK,   PR_GET_THP_DISABLE, PR_SET_THP_DISABLE,      PR_GET_NO_NEW_PRIVS,
        PR_SET_NO_NEW_PRIVS, PR_SET_PTRACER,     PR_GET_SPECULATION_CTRL, PR_SET_SPECULATION_CTRL};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (options[i] == option)
            return true;
    return false;
}

long do_prctl(Call *call)
{
    Group *group = call->group;
    int option = (int)call->argument[0];
    uint64_t value = call->argument[1];
    int reaps_orphans = group->reaps_orphans;
    switch (option) {
    case PR_SET_NAME:
        return set_name(call);
    case PR_GET_NAME:
        return REPLY(call, value, call->task->thread->name, 0);
    case PR_SET_PDEATHSIG:
        if (value >= SIGNAL_LIMIT)
            return -EINVAL;
        group->parent_death_signal = (int)value;
        return 0;
    case PR_GET_PDEATHSIG:
        return REPLY(call, value, group->parent_death_signal, 0);
    case PR_SET_CHILD_SUBREAPER:
        group->reaps_orphans = value != 0;
        return 0;
    case PR_GET_CHILD_SUBREAPER:
        return REPLY(call, value, reaps_orphans, 0);
    case PR_SET_DUMPABLE: /* the real call would shut us out of its memory */
        if (value > 1)
            return -EINVAL;
        group->not_dumpable = !value;
        return 0;
    case PR_GET_DUMPABLE:
        return !group->not_dumpable;
    case PR_GET_TID_ADDRESS:
        return REPLY(call, value, call->task->clear_tid, 0);
    case PR_GET_SECCOMP:
        return 0;
    case PR_SET_VMA: /* as on a kernel built without names for mappings */
        return -EINVAL;
    default:
        return is_harmless_option(option)
                   ? pass(call)
                   : call_unsupported(call, "option", (uint32_t)option, -EINVAL);
    }
}

long do_arch_prctl(Call *call)
{
    const uint64_t unused = 0;
    switch (arch_tls_request(call->argument[0])) {
    case TLS_SET:
        return emit(call->kernel, &(Record){.kind = RECORD_TLS,
                                            .thread = (uint64_t)call->task->id,
                                            .value = call->argument[1]});
    case TLS_GET:
        return REPLY(call, call->argument[1], call->task->thread->registers.tls, 0);
    case TLS_GET_UNUSED:
        return REPLY(call, call->argument[1], unused, 0);
    default: /* C libraries probe for features this way */
        return -EINVAL;
    }
}

long do_priority(Call *call)
{
    enum { NICEST = 19, LEAST_NICE = -20 };
    int32_t id = (int32_t)call->argument[1];
    Task *task = id ? task_by_id(call->kernel, id) : call->task;
    bool is_of_task = call->argument[0] == PRIO_PROCESS && task;
    int nice = (int)call->argument[2];
    nice = nice > NICEST ? NICEST : nice < LEAST_NICE ? LEAST_NICE : nice;
    if (call->argument[0] != PRIO_USER)
        call->entry.arguments[1].kind = ARG_PID;
    bool is_modelled = is_of_task && task->id != task->group->id;
    if (!(call->entry.variant & SETS))
        return is_modelled ? NICEST + 1 - task->nice : pass(call);
    long result = is_modelled ? 0 : pass(call);
    if (result == 0 && is_of_task)
        task->nice = nice;
    return result;
}

long do_unshare(Call *call)
{
    uint64_t flags = call->argument[0];
    uint64_t of_one_thread = call->group->tasks.count > 1 ? UINT64_MAX : 0;
    if (flags & (CLONE_NEWPID | CLONE_NEWTIME | of_one_thread))
        return call_unsupported(call, "with flags", flags, -EINVAL);
    return pass(call);
}

/* The header holds a pid, and the kernel may write its own version back to it. */
long do_capabilities(Call *call)
{
    struct __user_cap_header_struct header;
    uint64_t address = call->argument[0];
    if (!READ_VALUE(call, address, header))
        return -EFAULT;
    header.pid = real_pid(call->kernel, header.pid);
    Scratch copy = call_scratch(call, &header, sizeof header);
    call->argument[0] = copy.remote;
    long result = pass(call);
    uint32_t version = ((const struct __user_cap_header_struct *)copy.local)->version;
    return version == header.version ? result : REPLY(call, address, version, result);
}
