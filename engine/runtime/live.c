/* The calls that a relay makes while recording: plain I/O, and private futexes. Anything unusual is
 * left to the tracer, untouched. The kernel model goes through the same calls afterwards, and has
 * the last word. */
#include "arch/relay.h"

#include <asm/errno.h>
#include <asm/fcntl.h>
#include <asm/unistd.h>
#include <linux/futex.h>
#include <linux/time_types.h>

#define MAILBOX RUNTIME_VIEW(Mailbox, WINDOW_MAILBOX)
#define RELAY RUNTIME_VIEW(Relay, WINDOW_RELAY)
#define RULES (&RELAY->rules)

enum { NANOSECONDS = 1000000000, SOCKET_DONTWAIT = 0x40, SOCKET_NOSIGNAL = 0x4000 };

typedef enum { DECLINED, DONE, WOULD_BLOCK, MADE_IN_PART } Attempt;

static MailboxCall call_of(const Registers *registers)
{
    MailboxCall call = {.number = arch_syscall_number(registers)};
    for (unsigned i = 0; i < 6; i++)
        call.arguments[i] = arch_syscall_argument(registers, i);
    return call;
}

static void keep_data(Outcome *outcome, const void *bytes, uint64_t size)
{
    outcome->data = RELAY->data_size;
    outcome->size = (uint32_t)size;
    __builtin_memcpy(RELAY->data + outcome->data, bytes, size);
    RELAY->data_size += (outcome->size + 7) & ~7U;
}

static const Grant *grant_for(const MailboxCall *call, bool reads)
{
    uint64_t start = call->arguments[1];
    for (const Grant *grant = RULES->grants; grant < RULES->grants + RULES->grant_count; grant++)
        if (grant->fd == (int32_t)call->arguments[0] &&
            (!reads || (start >= grant->start && start < grant->end &&
                        call->arguments[2] <= grant->end - start)))
            return grant;
    return 0;
}

static void set_status_flags(int32_t fd, int32_t flags)
{
    arch_runtime_syscall(&(MailboxCall){.number = __NR_fcntl,
                                        .arguments = {(uint64_t)fd, F_SETFL, (uint64_t)flags}});
}

static Attempt move_data(const MailboxCall *call, Outcome *outcome)
{
    long number = call->number;
    bool on_socket = number == __NR_recvfrom || number == __NR_sendto;
    bool reads = number == __NR_read || number == __NR_pread64 || number == __NR_recvfrom;
    bool writes = number == __NR_write || number == __NR_pwrite64 || number == __NR_sendto;
    uint64_t size = call->arguments[2];
    uint64_t flags = on_socket ? (uint32_t)call->arguments[3] : 0;
    const Grant *grant = reads || writes || number == __NR_lseek ? grant_for(call, reads) : 0;
    if (!grant || (reads && size > RELAY_DATA - RELAY->data_size) ||
        (on_socket && (flags & ~(SOCKET_DONTWAIT | SOCKET_NOSIGNAL) || call->arguments[4])))
        return DECLINED;
    bool blocks = grant->blocks && !(flags & SOCKET_DONTWAIT);
    if (blocks)
        set_status_flags(grant->fd, grant->flags | O_NONBLOCK);
    long result = arch_runtime_syscall(call);
    if (blocks)
        set_status_flags(grant->fd, grant->flags);
    *outcome = (Outcome){.result = result};
    if (blocks && result == -EAGAIN)
        return reads && grant->waits_freely ? WOULD_BLOCK : DECLINED;
    if (writes && result != -EAGAIN && (uint64_t)result != size) /* an error may raise a signal */
        return MADE_IN_PART;
    if (reads && result > 0)
        keep_data(outcome, (const void *)call->arguments[1], (uint64_t)result);
    return DONE;
}

static bool has_ready(void)
{
    return RULES->first_ready < RULES->ready_end;
}

static void make_ready(uint8_t runner)
{
    if (runner != NO_RUNNER)
        arch_finish_syscall(&RELAY->runners[runner].registers, 0);
    if (!has_ready() || RULES->ready[RULES->ready_end - 1] != NO_RUNNER)
        RULES->ready[RULES->ready_end++] = runner;
}

static Attempt wake(uint64_t address, uint32_t bits, int32_t most, Outcome *outcome)
{
    long woken = 0;
    RelayWaiter *end = RULES->waiters + RULES->waiter_count;
    for (RelayWaiter *waiter = RULES->waiters; waiter < end && (!woken || woken < most); waiter++)
        if (waiter->address == address && waiter->bits & bits) {
            waiter->address = 0;
            make_ready(waiter->runner);
            woken++;
        }
    while (RULES->waiter_count && !RULES->waiters[RULES->waiter_count - 1].address)
        RULES->waiter_count--;
    *outcome = (Outcome){.result = woken};
    return DONE;
}

/* 0 for a time that is malformed, or absurd. */
static uint64_t deadline_of(const MailboxCall *call, const struct __kernel_timespec *time,
                            uint64_t now)
{
    if ((uint64_t)time->tv_sec >> 33 || (uint64_t)time->tv_nsec >= NANOSECONDS)
        return 0;
    uint64_t given = (uint64_t)time->tv_sec * NANOSECONDS + (uint64_t)time->tv_nsec;
    if ((call->arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT)
        return now + given;
    uint64_t offset = call->arguments[1] & FUTEX_CLOCK_REALTIME ? MAILBOX->realtime_offset : 0;
    return given > now + offset ? given - offset : 0;
}

/* A bad address faults here, before anything has changed. */
static Attempt use_futex(const MailboxCall *call, uint64_t now, RelayLeg *leg, RelayWaiter *waiter,
                         uint64_t *deadline)
{
    uint64_t address = call->arguments[0];
    uint32_t operation = (uint32_t)call->arguments[1] & (uint32_t)FUTEX_CMD_MASK;
    bool has_bits = operation == FUTEX_WAIT_BITSET || operation == FUTEX_WAKE_BITSET;
    uint32_t bits = has_bits ? (uint32_t)call->arguments[5] : FUTEX_BITSET_MATCH_ANY;
    if (!(call->arguments[1] & FUTEX_PRIVATE_FLAG) || !address || address % sizeof(uint32_t) ||
        !bits || RULES->waiter_count >= RELAY_WAITERS)
        return DECLINED;
    if (operation == FUTEX_WAKE || operation == FUTEX_WAKE_BITSET)
        return wake(address, bits, (int32_t)call->arguments[2], &leg->outcome);
    struct __kernel_timespec time = {0};
    if ((operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET) ||
        RELAY->data_size + sizeof time > RELAY_DATA)
        return DECLINED;
    if (call->arguments[3]) {
        time = *(const volatile struct __kernel_timespec *)call->arguments[3];
        *deadline = deadline_of(call, &time, now);
    }
    if (*deadline <= now ||
        *(const volatile uint32_t *)address != (uint32_t)call->arguments[2]) /* both are rare */
        return DECLINED;
    keep_data(&leg->outcome, &time, sizeof time);
    *waiter = (RelayWaiter){address, bits, RELAY->running};
    return WOULD_BLOCK;
}

/* Who runs after a thread that blocks: the first that is ready, or else one whose input has come.
 */
static uint8_t find_successor(RelayLeg *leg)
{
    if (has_ready())
        return RULES->ready[RULES->first_ready] == NO_RUNNER ? NO_RUNNER
                                                             : RULES->ready[RULES->first_ready++];
    for (uint8_t i = 0; i < RELAY->runner_count; i++) {
        Runner *runner = &RELAY->runners[i];
        MailboxCall read = call_of(&runner->registers);
        if (runner->awaits_input && move_data(&read, &leg->next_read) == DONE) {
            runner->awaits_input = false;
            arch_finish_syscall(&runner->registers, leg->next_read.result);
            leg->next_reads = true;
            return i;
        }
    }
    return NO_RUNNER;
}

static uint64_t budget_from_now(void)
{
    uint64_t until_due = clock_line_ticks(&MAILBOX->clock, RULES->due - MAILBOX->clock.anchor);
    until_due = until_due > RULES->shortest_leg ? until_due : RULES->shortest_leg;
    return until_due < RULES->turn_left ? until_due : RULES->turn_left;
}

bool relay_make_call(RelayLeg *leg)
{
    MailboxCall call = call_of(&MAILBOX->registers);
    uint64_t now = runtime_now() + RELAY->call_time;
    uint64_t work = runtime_ticks() - RULES->leg_start + RULES->call_ticks;
    if (work >= RULES->turn_left || now >= RULES->due)
        return false;
    RelayWaiter waiter = {0};
    uint64_t deadline = UINT64_MAX;
    Attempt attempt = call.number == __NR_futex ? use_futex(&call, now, leg, &waiter, &deadline)
                                                : move_data(&call, &leg->outcome);
    RELAY->has_made_call = attempt == MADE_IN_PART;
    RELAY->made_result = leg->outcome.result;
    leg->blocks = attempt == WOULD_BLOCK;
    leg->next_reads = false;
    uint8_t next = leg->blocks ? find_successor(leg) : attempt == DONE ? RELAY->running : NO_RUNNER;
    if (next == NO_RUNNER)
        return false;

    relay_end_leg(leg);
    if (waiter.address)
        RULES->waiters[RULES->waiter_count++] = waiter;
    else if (leg->blocks)
        RELAY->runners[RELAY->running].awaits_input = true;
    else
        arch_finish_syscall(&MAILBOX->registers, leg->outcome.result);
    RULES->due = deadline < RULES->due ? deadline : RULES->due;
    RULES->turn_left = leg->blocks ? RELAY->runners[next].turn : RULES->turn_left - work;
    RULES->leg_start = 0;
    MAILBOX->hints_left = has_ready() ? RULES->hints : 0;
    return relay_start_leg(leg, next, budget_from_now());
}
