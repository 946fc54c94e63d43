/* Resource limits. The real ones leave room for what Reprise needs inside the process: address
 * space for the window, and one descriptor number through which to map files. */
#include "engine/kernel/handlers.h"

static long set_really(const Group *group, int resource, struct rlimit limit)
{
    Tracee *tracee = &group->process->tracee;
    Scratch given = window_scratch(tracee->window, &limit, sizeof limit);
    return tracee_call(tracee, CALL(SYS_prlimit64, 0, resource, given.remote, 0));
}

/* The spare number lies between the soft limit and the hard one, so those must differ. */
static long limit_files(Group *group, struct rlimit limit)
{
    long result = set_really(group, RLIMIT_NOFILE,
                             (struct rlimit){limit.rlim_cur, saturating_add(limit.rlim_max, 1)});
    if (result == -EPERM)
        result = set_really(
            group, RLIMIT_NOFILE,
            (struct rlimit){smaller(limit.rlim_cur, limit.rlim_max - 1), limit.rlim_max});
    if (result == 0)
        group->file_limit = limit;
    return result;
}

static long limit_memory(Group *group, struct rlimit limit)
{
    long result = set_really(group, RLIMIT_AS,
                             (struct rlimit){saturating_add(limit.rlim_cur, WINDOW_SIZE),
                                             saturating_add(limit.rlim_max, WINDOW_SIZE)});
    if (result == 0)
        group->memory_limit = limit;
    return result;
}

void limits_start(Group *group)
{
    prlimit(group->real, RLIMIT_AS, NULL, &group->memory_limit);
    prlimit(group->real, RLIMIT_NOFILE, NULL, &group->file_limit);
    limit_files(group, group->file_limit);
}

static long exchange_limit(Call *call, Group *group, int resource, uint64_t from, uint64_t to)
{
    struct rlimit old = resource == RLIMIT_AS ? group->memory_limit : group->file_limit;
    struct rlimit given;
    long result = 0;
    if (from && !READ_VALUE(call, from, given))
        return -EFAULT;
    if (from && given.rlim_cur > given.rlim_max)
        return -EINVAL;
    if (from)
        result = resource == RLIMIT_AS ? limit_memory(group, given) : limit_files(group, given);
    return result == 0 && to ? REPLY(call, to, old, 0) : result;
}

long do_limit(Call *call)
{
    bool names_process = call_find(call, ARG_PID) == 0;
    const uint64_t *argument = call->argument + names_process;
    int32_t id = names_process ? (int32_t)call->argument[0] : 0;
    Group *group = id ? group_containing(call->kernel, id) : call->group;
    int resource = (int)argument[0];
    bool sets = call->entry.variant & SETS;
    int old_at = call_find(call, ARG_OUT);
    if (group && group->process && (resource == RLIMIT_AS || resource == RLIMIT_NOFILE))
        return !names_process && !argument[1]
                   ? -EFAULT
                   : exchange_limit(call, group, resource, sets ? argument[1] : 0,
                                    old_at < 0 ? 0 : call->argument[old_at]);
    long result = pass(call);
    grow_stack(call->kernel, call->task);
    return result;
}
