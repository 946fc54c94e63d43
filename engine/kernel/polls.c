/* poll, select and epoll_wait. The real call is made with a timeout of zero; the waiting, and the
 * timeout, are ours. */
#include "engine/kernel/handlers.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/time.h>

enum { MAX_DESCRIPTORS = 1 << 20 };

static int timeout_form(const Call *call)
{
    return call->entry.variant & ~HAS_MASK;
}

/* Fixes the deadline, and takes on the mask. Returns 0 or a negative errno. */
static long begin(Call *call, uint64_t timeout_argument, uint64_t mask, uint64_t mask_size)
{
    uint64_t timeout = NEVER;
    long error = 0;
    struct timeval interval;
    if (call->progress->resumed)
        return 0;
    if (timeout_form(call) == TIMEOUT_MILLISECONDS)
        timeout = (int)timeout_argument < 0 ? NEVER : (uint32_t)timeout_argument * MILLISECOND;
    else if (timeout_argument && timeout_form(call) == TIMEOUT_TIMESPEC)
        error = read_timespec(call, timeout_argument, &timeout);
    else if (timeout_argument && !READ_VALUE(call, timeout_argument, interval))
        error = -EFAULT;
    else if (timeout_argument) /* select lets the microseconds run over */
        error = parse_time(interval.tv_sec + interval.tv_usec / 1000000, interval.tv_usec % 1000000,
                           MICROSECOND, &timeout);
    call_deadline(call, timeout);
    return error || !(call->entry.variant & HAS_MASK) ? error
                                                      : call_swap_mask(call, mask, mask_size);
}

static Wait wait_for_any(const Call *call)
{
    return (Wait){WAIT_DESCRIPTOR, 0, call->progress->deadline, RESTART_NEVER, false};
}

static uint64_t no_time(const Call *call)
{
    return call_scratch(call, NULL, sizeof(struct timespec)).remote;
}

/* The raw calls report the time that was left, and ignore a failure to. */
static long report_time_left(const Call *call, uint64_t address, long result)
{
    struct timespec precise = to_timespec(call_time_left(call));
    struct timeval coarse = to_timeval(call_time_left(call));
    if (result != CALL_BLOCKED && address && timeout_form(call) == TIMEOUT_TIMESPEC)
        REPLY(call, address, precise, 0);
    else if (result != CALL_BLOCKED && address && timeout_form(call) == TIMEOUT_TIMEVAL)
        REPLY(call, address, coarse, 0);
    return result;
}

static long pass_as(Call *call, MailboxCall real)
{
    if (call->relay)
        return relayed_result(call);
    relay_note_use(call);
    Extents extents = call_prepare(call, NULL);
    long result = tracee_call(call->tracee, real);
    call_record_extents(call, &extents, result);
    return result;
}

static void await_polled(Call *call, uint32_t count, Wait *wait)
{
    struct pollfd *polled = allocate_zeroed(count * sizeof *polled);
    call_read(call, call->argument[0], polled, count * sizeof *polled);
    for (uint32_t i = 0; i < count; i++)
        if (polled[i].fd >= 0)
            call_await_fd(call, polled[i].fd, (uint16_t)polled[i].events, wait);
    free(polled);
}

long do_poll(Call *call)
{
    uint32_t count = (uint32_t)call->argument[1];
    long result = count > MAX_DESCRIPTORS
                      ? -EINVAL
                      : begin(call, call->argument[2], call->argument[3], call->argument[4]);
    if (result < 0)
        return result;
    call->entry.arguments[0] = (Argument){ARG_OUT, 0, count * (uint32_t)sizeof(struct pollfd)};
    result = pass_as(call, CALL(SYS_ppoll, call->argument[0], count, no_time(call)));
    if (result == 0 && call_time_left(call)) {
        Wait wait = wait_for_any(call);
        if (!call->relay)
            await_polled(call, count, &wait);
        result = call_block(call, wait);
    }
    return report_time_left(call, call->argument[2], result);
}

enum { SELECT_SETS = 3, WORD_BITS = 8 * sizeof(unsigned long) };

static long block_on_sets(Call *call, size_t count, const Scratch given[SELECT_SETS])
{
    static const uint32_t events[SELECT_SETS] = {POLLIN, POLLOUT, POLLPRI};
    Wait wait = wait_for_any(call);
    VECTOR(struct pollfd) wanted = {0};
    for (size_t fd = 0; fd < count; fd++) {
        uint32_t these = 0;
        for (size_t set = 0; set < SELECT_SETS; set++)
            these |= ((const unsigned long *)given[set].local)[fd / WORD_BITS] >> fd % WORD_BITS & 1
                         ? events[set]
                         : 0;
        if (these)
            VECTOR_PUSH(wanted, (struct pollfd){(int)fd, (short)these, 0});
    }
    VECTOR_EACH (entry, wanted)
        call_await_fd(call, entry->fd, (uint32_t)entry->events, &wait);
    VECTOR_FREE(wanted);
    return call_block(call, wait);
}

/* select overwrites its sets, so it works on copies until it has an answer. */
long do_select(Call *call)
{
    uint64_t mask[2] = {0, 0};
    if ((int)call->argument[0] < 0)
        return -EINVAL;
    if (call->entry.variant & HAS_MASK && call->argument[5] &&
        !READ_VALUE(call, call->argument[5], mask))
        return -EFAULT;
    long result = begin(call, call->argument[4], mask[0], mask[1]);
    size_t count = smaller((uint32_t)call->argument[0], MAX_DESCRIPTORS / 2);
    size_t size = align_up(count, WORD_BITS) / 8;
    Scratch given[SELECT_SETS], answers[SELECT_SETS];
    for (size_t set = 0; set < SELECT_SETS; set++) {
        given[set] = call_scratch(call, NULL, size);
        if (call->argument[1 + set] &&
            !call_read(call, call->argument[1 + set], given[set].local, size))
            result = -EFAULT;
        answers[set] = call_scratch(call, given[set].local, size);
    }
    if (result < 0)
        return result;
    result = tracee_call(call->tracee, CALL(SYS_pselect6, count, answers[0].remote,
                                            answers[1].remote, answers[2].remote, no_time(call)));
    if (result == 0 && call_time_left(call))
        result = block_on_sets(call, count, given);
    for (size_t set = 0; result >= 0 && set < SELECT_SETS; set++)
        if (call->argument[1 + set])
            result = call_reply(call, call->argument[1 + set], answers[set].local, size, result);
    return report_time_left(call, call->argument[4], result);
}

long do_epoll_wait(Call *call)
{
    long result = begin(call, call->argument[3], call->argument[4], call->argument[5]);
    if (result == 0)
        result = pass_as(
            call, CALL(SYS_epoll_pwait, call->argument[0], call->argument[1], call->argument[2]));
    if (result != 0 || !call_time_left(call))
        return result;
    Wait wait = wait_for_any(call);
    wait.object = (uint32_t)call->argument[0];
    call_await_fd(call, (int)call->argument[0], POLLIN, &wait);
    return call_block(call, wait);
}

long do_epoll_ctl(Call *call)
{
    if (call->kernel->virtual_clock &&
        descriptor(call->kernel, call->group, (int)call->argument[2])->leads_outside)
        descriptor(call->kernel, call->group, (int)call->argument[0])->leads_outside = true;
    return pass(call);
}
