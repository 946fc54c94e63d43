/* Parents and children: SIGCHLD, the wait calls, and orphans. */
#include "engine/kernel/handlers.h"

#include <sys/wait.h>
#include <unistd.h>

enum { INIT_ID = 1, ANY_CHILD = -1, WAIT_BY_PIDFD = 3 };

static void reap(Kernel *kernel, Group *group)
{
    tracee_reap(group->real);
    VECTOR_REMOVE_VALUE(kernel->groups, group);
    free(group);
}

static siginfo_t child_info(const Group *child)
{
    int status = child->status;
    siginfo_t info = signal_info(SIGCHLD, CLD_EXITED, child->id);
    info.si_utime = to_clock_ticks(group_cpu_time(child));
    info.si_status = WEXITSTATUS(status);
    if (WIFCONTINUED(status)) {
        info.si_code = CLD_CONTINUED;
        info.si_status = SIGCONT;
    } else if (WIFSTOPPED(status)) {
        info.si_code = CLD_STOPPED;
    } else if (WIFSIGNALED(status)) {
        info.si_code = WCOREDUMP(status) ? CLD_DUMPED : CLD_KILLED;
        info.si_status = WTERMSIG(status);
    }
    return info;
}

void notify_parent(Kernel *kernel, Group *group)
{
    Group *parent = group_by_id(kernel, group->parent);
    bool unwanted = !parent;
    if (parent) {
        const SignalAction *action = &parent->actions[SIGCHLD];
        bool ignores = action->handler == (uint64_t)SIG_IGN;
        PendingSignal signal = {.info = child_info(group)};
        signal.info.si_signo = group->process ? SIGCHLD : group->exit_signal;
        unwanted = signal.info.si_signo == SIGCHLD && (ignores || action->flags & SA_NOCLDWAIT);
        if (signal.info.si_signo && !(signal.info.si_signo == SIGCHLD && ignores) &&
            !(group->process && action->flags & SA_NOCLDSTOP))
            signal_send(kernel, parent, signal);
        retry_later(kernel, WAIT_CHILD);
    }
    if (unwanted && !group->process)
        reap(kernel, group);
}

bool is_orphaned(const Kernel *kernel, pid_t leader, const Group *leaving)
{
    if (virtual_pid(kernel, leader) < kernel->first_id) /* it has members outside */
        return false;
    VECTOR_EACH (each, kernel->groups) {
        const Group *member = *each;
        if ((!member->process && member != leaving) || member->parent == INIT_ID ||
            getpgid(member->real) != leader)
            continue;
        pid_t parent = real_pid(kernel, member->parent);
        if (getpgid(parent) != leader && getsid(parent) == getsid(member->real))
            return false;
    }
    return true;
}

static void hang_up(Kernel *kernel, pid_t leader)
{
    static const int numbers[] = {SIGHUP, SIGCONT};
    VECTOR_EACH (member, kernel->groups)
        for (size_t i = 0; i < COUNT_OF(numbers) && getpgid((*member)->real) == leader; i++)
            signal_send(kernel, *member,
                        (PendingSignal){.info = signal_info(numbers[i], SI_KERNEL, 0)});
}

static void find_new_parents(Kernel *kernel, const Group *group)
{
    const Group *heir = group_by_id(kernel, group->parent);
    while (heir && !heir->reaps_orphans)
        heir = group_by_id(kernel, heir->parent);
    for (size_t i = kernel->groups.count; i-- > 0;) {
        Group *child = kernel->groups.items[i];
        if (child->parent != group->id)
            continue;
        child->parent = heir ? heir->id : INIT_ID;
        child->exit_signal = SIGCHLD;
        if (child->parent_death_signal)
            signal_send(kernel, child,
                        (PendingSignal){
                            .info = signal_info(child->parent_death_signal, SI_USER, group->id)});
        if (!child->process)
            notify_parent(kernel, child);
    }
}

/* A stopped job that this exit orphans would never be continued, so it is hung up on. */
void reparent_children(Kernel *kernel, const Group *group)
{
    VECTOR(const Group *) stopped = {0};
    VECTOR_EACH (other, kernel->groups)
        if ((*other)->stopped && !is_orphaned(kernel, getpgid((*other)->real), group))
            VECTOR_PUSH(stopped, *other);
    find_new_parents(kernel, group);
    VECTOR_EACH (other, stopped)
        if ((*other)->stopped && is_orphaned(kernel, getpgid((*other)->real), NULL))
            hang_up(kernel, getpgid((*other)->real));
    VECTOR_FREE(stopped);
}

static bool has_report(const Group *child, uint32_t options)
{
    if (!child->process)
        return options & WEXITED;
    return child->has_news && options & (child->stopped ? WSTOPPED : WCONTINUED);
}

/* `which` is as for wait4. Finds a child to report, or else gives the call's result. */
static Group *find_report(Call *call, int32_t which, uint32_t options, long *result)
{
    Kernel *kernel = call->kernel;
    pid_t leader = which == 0          ? getpgid(call->group->real)
                   : which < ANY_CHILD ? real_pid(kernel, -which)
                                       : 0;
    bool has_child = false;
    VECTOR_EACH (each, kernel->groups) {
        Group *child = *each;
        bool is_clone = child->exit_signal != SIGCHLD;
        if (child->parent != call->group->id || (which > 0 && child->id != which) ||
            (leader && getpgid(child->real) != leader) ||
            (!(options & __WALL) && is_clone != ((options & __WCLONE) != 0)))
            continue;
        if (has_report(child, options))
            return child;
        has_child = true;
    }
    if (!has_child || options & WNOHANG)
        *result = has_child ? 0 : -ECHILD;
    else
        *result =
            call_block(call, (Wait){.kind = WAIT_CHILD, .object = which > 0 ? (uint64_t)which : 0});
    return NULL;
}

static long consume_report(Call *call, Group *child, uint32_t options, uint64_t usage, long result)
{
    uint64_t cpu_time = group_cpu_time(child) + child->children_cpu_time;
    if (!(options & WNOWAIT)) {
        child->has_news = false;
        if (!child->process) {
            call->group->children_cpu_time += cpu_time;
            reap(call->kernel, child);
        }
    }
    return usage ? reply_usage(call, usage, cpu_time, result) : result;
}

long do_wait4(Call *call)
{
    uint32_t options = (uint32_t)call->argument[2];
    if (options & ~(uint32_t)(WNOHANG | WUNTRACED | WCONTINUED | __WNOTHREAD | __WCLONE | __WALL))
        return -EINVAL;
    if ((int32_t)call->argument[0] == INT32_MIN)
        return -ESRCH;
    long result;
    Group *child = find_report(call, (int32_t)call->argument[0], options | WEXITED, &result);
    if (!child)
        return result;
    result =
        call->argument[1] ? REPLY(call, call->argument[1], child->status, child->id) : child->id;
    return consume_report(call, child, options, call->argument[3], result);
}

long do_waitpid(Call *call)
{
    call->argument[3] = 0;
    return do_wait4(call);
}

long do_waitid(Call *call)
{
    int32_t id = (int32_t)call->argument[1];
    uint32_t type = (uint32_t)call->argument[0];
    uint32_t options = (uint32_t)call->argument[3];
    const Special *process = descriptor_special(call->group, id, SPECIAL_PROCESS);
    if (type > WAIT_BY_PIDFD || (type != P_ALL && id < 0) || (type == P_PID && !id) ||
        !(options & (WEXITED | WSTOPPED | WCONTINUED)))
        return -EINVAL;
    if (type == WAIT_BY_PIDFD && !process)
        return -EBADF;
    int32_t which = type == P_ALL    ? ANY_CHILD
                    : type == P_PID  ? id
                    : type == P_PGID ? -id
                                     : (int32_t)process->value;
    long result = 0;
    Group *child = find_report(call, which, options, &result);
    if (result != 0)
        return result;
    siginfo_t info = child ? child_info(child) : signal_info(0, 0, 0);
    if (call->argument[2])
        result = call_reply(call, call->argument[2], &info,
                            offsetof(siginfo_t, si_status) + sizeof(int), 0);
    return child ? consume_report(call, child, options, call->argument[4], result) : result;
}
