/* I/O in a relay. As in the kernel model, no call is allowed to block. */
#include "engine/runtime/live.h"

#include <asm/errno.h>
#include <asm/unistd.h>
#include <linux/eventpoll.h>
#include <linux/limits.h>
#include <linux/poll.h>
#include <linux/time_types.h>

enum { SOCKET_DONTWAIT = 0x40, SOCKET_NOSIGNAL = 0x4000 };

void keep_data(Outcome *outcome, uint64_t address, uint64_t size)
{
    outcome->address = address;
    outcome->data = RELAY->data_size;
    outcome->size = (uint32_t)size;
    __builtin_memcpy(RELAY->data + outcome->data, (const void *)address, size);
    RELAY->data_size += (outcome->size + 7) & ~7U;
}

static bool has_room(uint64_t size)
{
    return size <= RELAY_DATA - RELAY->data_size;
}

/* For a call that may store this much at `start`. */
static const Grant *grant_for(int32_t fd, uint64_t start, uint64_t size)
{
    for (const Grant *grant = RULES->grants; grant < RULES->grants + RULES->grant_count; grant++)
        if (grant->fd == fd &&
            (!size || (start >= grant->start && start < grant->end && size <= grant->end - start)))
            return has_room(size) ? grant : 0;
    return 0;
}

static void set_status_flags(int32_t fd, int32_t flags)
{
    arch_runtime_syscall(&(MailboxCall){.number = __NR_fcntl,
                                        .arguments = {(uint64_t)fd, F_SETFL, (uint64_t)flags}});
}

static long poll_now(const struct pollfd *polled, uint64_t count)
{
    struct __kernel_timespec no_time = {0};
    return arch_runtime_syscall(&(MailboxCall){
        .number = __NR_ppoll, .arguments = {(uint64_t)polled, count, (uint64_t)&no_time}});
}

static long call_without_blocking(const MailboxCall *call, const Grant *grant, bool reads)
{
    if (grant->is_shared) { /* all that a poll promises of a pipe is room for PIPE_BUF bytes */
        struct pollfd polled = {grant->fd, reads ? POLLIN : POLLOUT, 0};
        return (reads || call->arguments[2] <= PIPE_BUF) && poll_now(&polled, 1) > 0
                   ? arch_runtime_syscall(call)
                   : -EAGAIN;
    }
    set_status_flags(grant->fd, grant->flags | O_NONBLOCK);
    long result = arch_runtime_syscall(call);
    set_status_flags(grant->fd, grant->flags);
    return result;
}

static Attempt move_data(const MailboxCall *call, bool reads, Outcome *outcome)
{
    bool on_socket = call->number == __NR_recvfrom || call->number == __NR_sendto;
    uint64_t size = call->arguments[2];
    uint64_t flags = on_socket ? (uint32_t)call->arguments[3] : 0;
    const Grant *grant =
        grant_for((int32_t)call->arguments[0], call->arguments[1], reads ? size : 0);
    if (!grant || !size || (grant->is_output && !has_room(size)) ||
        (on_socket && (flags & ~(SOCKET_DONTWAIT | SOCKET_NOSIGNAL) || call->arguments[4])))
        return DECLINED;
    bool blocks = grant->blocks && !(flags & SOCKET_DONTWAIT);
    long result = blocks ? call_without_blocking(call, grant, reads) : arch_runtime_syscall(call);
    outcome->result = result;
    if (blocks && result == -EAGAIN)
        return reads && grant->waits_freely ? WOULD_BLOCK : DECLINED;
    if (!reads && result != -EAGAIN && (uint64_t)result != size) /* an error may raise a signal */
        return MADE_IN_PART;
    if ((reads || grant->is_output) && result > 0)
        keep_data(outcome, call->arguments[1], (uint64_t)result);
    return DONE;
}

static Attempt end_poll(long result, int32_t milliseconds, uint64_t *timeout)
{
    if (milliseconds > 0)
        *timeout = (uint64_t)milliseconds * (NANOSECONDS / 1000);
    return result < 0 ? DECLINED : result || !milliseconds ? DONE : WOULD_BLOCK;
}

static Attempt wait_for_events(const MailboxCall *call, Outcome *outcome, uint64_t *timeout)
{
    const uint64_t *given = call->arguments;
    uint64_t size = (uint32_t)given[2] * sizeof(struct epoll_event);
    if (!grant_for(ANY_POLL, given[1], size) || (call->number == __NR_epoll_pwait && given[4]))
        return DECLINED;
    outcome->result = arch_runtime_syscall(
        &(MailboxCall){.number = __NR_epoll_pwait, .arguments = {given[0], given[1], given[2]}});
    if (outcome->result > 0)
        keep_data(outcome, given[1], (uint64_t)outcome->result * sizeof(struct epoll_event));
    return end_poll(outcome->result, (int32_t)given[3], timeout);
}

Attempt attempt_io(const MailboxCall *call, Outcome *outcome, uint64_t *timeout)
{
    const uint64_t *given = call->arguments;
    *outcome = (Outcome){0};
    switch (call->number) {
    case __NR_read:
    case __NR_pread64:
    case __NR_recvfrom:
        return move_data(call, true, outcome);
    case __NR_write:
    case __NR_pwrite64:
    case __NR_sendto:
        return move_data(call, false, outcome);
    case __NR_lseek:
        if (!grant_for((int32_t)given[0], 0, 0))
            return DECLINED;
        outcome->result = arch_runtime_syscall(call);
        return DONE;
#ifdef __NR_poll
    case __NR_poll:
        if (!grant_for(ANY_POLL, given[0], (uint32_t)given[1] * sizeof(struct pollfd)))
            return DECLINED;
        outcome->result = poll_now((const struct pollfd *)given[0], (uint32_t)given[1]);
        keep_data(outcome, given[0], (uint32_t)given[1] * sizeof(struct pollfd));
        return end_poll(outcome->result, (int32_t)given[2], timeout);
    case __NR_epoll_wait:
#endif
    case __NR_epoll_pwait:
        return wait_for_events(call, outcome, timeout);
    default:
        return DECLINED;
    }
}
