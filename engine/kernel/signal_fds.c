/* A signalfd is really an eventfd, which we keep readable while one of its signals is pending.
 * Reads never reach it. */
#include "engine/kernel/handlers.h"

#include <sys/eventfd.h>
#include <sys/signalfd.h>

void signal_fds_update(const Group *group)
{
    VECTOR_EACH (entry, group->descriptors) {
        const Special *special = entry->special;
        if (!special || special->kind != SPECIAL_SIGNALS)
            continue;
        counter_reset(special);
        if (signals_pending(group, -1) & special->value)
            eventfd_write(special->fd, 1);
    }
}

long do_signalfd(Call *call)
{
    uint64_t mask;
    int flags = call->entry.variant & SETS ? (int)call->argument[3] : 0;
    if (call->argument[2] != sizeof mask || flags & ~(SFD_CLOEXEC | SFD_NONBLOCK))
        return -EINVAL;
    if (!READ_VALUE(call, call->argument[1], mask))
        return -EFAULT;
    long fd = (int32_t)call->argument[0];
    Special *special = fd == -1 ? special_counter(call, SPECIAL_SIGNALS, flags, &fd)
                                : descriptor_special(call->group, (int)fd, SPECIAL_SIGNALS);
    if (!special)
        return is_error(fd) ? fd : -EINVAL;
    special->value = mask & ~(signal_bit(SIGKILL) | signal_bit(SIGSTOP));
    signal_fds_update(call->group);
    return fd;
}

static struct signalfd_siginfo describe(const siginfo_t *info)
{
    struct signalfd_siginfo out = {.ssi_signo = (uint32_t)info->si_signo,
                                   .ssi_errno = info->si_errno,
                                   .ssi_code = info->si_code};
    if (info->si_code == SI_TIMER) {
        out.ssi_tid = (uint32_t)info->si_timerid;
        out.ssi_overrun = (uint32_t)info->si_overrun;
    } else {
        out.ssi_pid = (uint32_t)info->si_pid;
        out.ssi_uid = info->si_uid;
    }
    if (info->si_signo == SIGCHLD && info->si_code > 0) {
        out.ssi_status = info->si_status;
        out.ssi_utime = (uint64_t)info->si_utime;
    } else if (info->si_code < 0) {
        out.ssi_int = info->si_int;
        out.ssi_ptr = (uint64_t)info->si_ptr;
    }
    return out;
}

long read_signal_fd(Call *call, const Special *special, const Buffers *buffers)
{
    struct signalfd_siginfo out;
    if (!buffers->count || buffers->items[0].iov_len < sizeof out)
        return -EINVAL;
    const struct iovec *buffer = &buffers->items[0];
    size_t done = 0;
    for (siginfo_t info;
         done + sizeof out <= buffer->iov_len && signal_take(call->task, special->value, &info);) {
        out = describe(&info);
        if (REPLY(call, (uint64_t)buffer->iov_base + done, out, 0) < 0)
            return -EFAULT;
        done += sizeof out;
    }
    if (done)
        return (long)done;
    if (!call_may_block(call, (int)call->argument[0]))
        return -EAGAIN;
    return call_block(call, (Wait){.kind = WAIT_SIGNAL, .object = special->value});
}
