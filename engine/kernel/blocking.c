/* Trying a call on a descriptor that could make it wait. The descriptor is made non-blocking for
 * just that call, which keeps the kernel's own behaviour. One that is shared with the outside must
 * not change even for an instant, so it is polled first instead. */
#include "engine/kernel/handlers.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ptrace.h>
#include <sys/time.h>
#include <termios.h>
#include <unistd.h>

bool call_may_block(Call *call, int fd)
{
    int flags_at = call_find(call, ARG_SOCKET_FLAGS);
    return descriptor(call->kernel, call->group, fd)->kind >= FD_PIPE &&
           !(flags_at >= 0 && call->argument[flags_at] & (MSG_DONTWAIT | MSG_ERRQUEUE)) &&
           !(descriptor_status_flags(call->kernel, call->group, fd) & O_NONBLOCK);
}

void show_job_control_signals(const Call *call)
{
    uint64_t unwanted = call->task->mask & (signal_bit(SIGTTIN) | signal_bit(SIGTTOU));
    for (int number = SIGTTIN; number <= SIGTTOU; number++)
        if (signal_is_ignored(call->group, number))
            unwanted |= signal_bit(number);
    ptrace(PTRACE_SETSIGMASK, call->tracee->pid, sizeof unwanted, &unwanted);
}

static MailboxCall readiness_check(const Call *call, int fd, short events)
{
    return CALL(SYS_ppoll,
                call_scratch(call, &(struct pollfd){fd, events, 0}, sizeof(struct pollfd)).remote,
                1, call_scratch(call, NULL, sizeof(struct timespec)).remote);
}

bool call_fd_is_ready(Call *call, int fd, short events)
{
    return tracee_call(call->tracee, readiness_check(call, fd, events)) > 0;
}

long call_without_blocking(Call *call, MailboxCall real, int fd, short events)
{
    Descriptor entry = *descriptor(call->kernel, call->group, fd);
    if (entry.kind == FD_TERMINAL)
        show_job_control_signals(call);
    if (!call_may_block(call, fd))
        return tracee_call(call->tracee, real);
    int flags = descriptor_status_flags(call->kernel, call->group, fd);
    if ((flags & O_ACCMODE) == (events == POLLIN ? O_WRONLY : O_RDONLY))
        return tracee_call(call->tracee, real); /* to be refused */
    if (!entry.inherited)
        return tracee_call_between(call->tracee, CALL(SYS_fcntl, fd, F_SETFL, flags | O_NONBLOCK),
                                   real, CALL(SYS_fcntl, fd, F_SETFL, flags));
    long result;
    return tracee_call_if(call->tracee, readiness_check(call, fd, events), real, &result) ? result
                                                                                          : -EAGAIN;
}

static uint64_t socket_timeout(const Call *call, int fd, short events)
{
    Descriptor *entry = descriptor(call->kernel, call->group, fd);
    if (events == POLLIN && entry->untimed_epoch == call->kernel->flags_epoch)
        return NEVER;
    struct timeval limit = {0};
    uint64_t timeout = 0;
    socket_option(call, fd, events == POLLIN ? SO_RCVTIMEO : SO_SNDTIMEO, &limit, sizeof limit);
    parse_time(limit.tv_sec, limit.tv_usec, MICROSECOND, &timeout);
    if (events == POLLIN && !timeout && !entry->inherited)
        entry->untimed_epoch = call->kernel->flags_epoch;
    return timeout ? timeout : NEVER;
}

/* What is known of any descriptor's timeout may no longer hold. */
long do_setsockopt(Call *call)
{
    call->kernel->flags_epoch += (int)call->argument[1] == SOL_SOCKET;
    return pass(call);
}

/* A raw terminal with no minimum count ends a read after VTIME tenths of a second. */
static uint64_t terminal_timeout(const Call *call, int fd)
{
    int ours = tracee_borrow_fd(call->tracee, fd);
    struct termios modes;
    bool is_timed = tcgetattr(ours, &modes) == 0 && !(modes.c_lflag & ICANON) && !modes.c_cc[VMIN];
    close(ours);
    return is_timed ? modes.c_cc[VTIME] * (SECOND / 10) : NEVER;
}

long call_block_on(Call *call, int fd, short events)
{
    DescriptorKind kind = descriptor(call->kernel, call->group, fd)->kind;
    if (call->progress->timed_out)
        return kind == FD_TERMINAL ? 0 : -EAGAIN;
    uint64_t timeout = NEVER;
    if (kind == FD_SOCKET && !call->progress->resumed)
        timeout = socket_timeout(call, fd, events);
    else if (kind == FD_TERMINAL && events == POLLIN)
        timeout = terminal_timeout(call, fd);
    Wait wait = {WAIT_DESCRIPTOR, (uint64_t)fd, call_deadline(call, timeout), RESTART_IF_ASKED,
                 false};
    if (wait.deadline != NEVER)
        wait.restart = RESTART_NEVER;
    call_await_fd(call, fd, (uint32_t)events, &wait);
    return call_block(call, wait);
}
