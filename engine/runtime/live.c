/* Private futexes in a relay, and who runs next. */
#include "engine/runtime/live.h"

#include <asm/unistd.h>
#include <linux/futex.h>
#include <linux/time_types.h>

static MailboxCall call_of(const Registers *registers)
{
    MailboxCall call = {.number = arch_syscall_number(registers)};
    for (unsigned i = 0; i < 6; i++)
        call.arguments[i] = arch_syscall_argument(registers, i);
    return call;
}

static bool has_ready(void)
{
    return RULES->first_ready < RULES->ready_end;
}

static void make_ready(uint8_t runner)
{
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
            if (waiter->runner != NO_RUNNER)
                arch_finish_syscall(&RELAY->runners[waiter->runner].registers, 0);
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
    keep_data(&leg->outcome, (uint64_t)&time, sizeof time);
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
        uint64_t timeout;
        if (runner->awaits_input && attempt_io(&read, &leg->next_read, &timeout) == DONE) {
            runner->awaits_input = false;
            arch_finish_syscall(&runner->registers, leg->next_read.result);
            leg->next_reads = true;
            return i;
        }
    }
    return NO_RUNNER;
}

static uint64_t work_of_leg(void)
{
    return runtime_ticks() - RULES->leg_start + RULES->call_ticks;
}

static bool go_on(RelayLeg *leg, uint8_t next, uint64_t work)
{
    RULES->turn_left = leg->ends_turn ? RELAY->runners[next].turn : RULES->turn_left - work;
    RULES->leg_start = runtime_ticks();
    MAILBOX->hints_left = has_ready() ? RULES->hints : 0;
    uint64_t until_due = clock_line_ticks(&MAILBOX->clock, RULES->due - runtime_now());
    until_due = until_due > RULES->shortest_leg ? until_due : RULES->shortest_leg;
    return relay_start_leg(leg, next, until_due < RULES->turn_left ? until_due : RULES->turn_left);
}

bool relay_give_way(RelayLeg *leg)
{
    uint8_t next = MAILBOX->gave_way && has_ready() && runtime_now() < RULES->due
                       ? find_successor(leg)
                       : NO_RUNNER;
    if (next == NO_RUNNER)
        return false;
    leg->ends_turn = true;
    relay_end_leg(leg);
    make_ready(RELAY->running);
    return go_on(leg, next, 0);
}

bool relay_make_call(RelayLeg *leg)
{
    MailboxCall call = call_of(&MAILBOX->registers);
    uint64_t now = runtime_now() + RELAY->call_time;
    uint64_t work = work_of_leg();
    if (work >= RULES->turn_left || now >= RULES->due)
        return false;
    RelayWaiter waiter = {0};
    uint64_t deadline = UINT64_MAX, timeout = 0;
    Attempt attempt = call.number == __NR_futex ? use_futex(&call, now, leg, &waiter, &deadline)
                                                : attempt_io(&call, &leg->outcome, &timeout);
    RELAY->has_made_call = attempt == MADE_IN_PART;
    RELAY->made_result = leg->outcome.result;
    leg->ends_turn = attempt == WOULD_BLOCK;
    uint8_t next = leg->ends_turn    ? find_successor(leg)
                   : attempt == DONE ? RELAY->running
                                     : NO_RUNNER;
    if (next == NO_RUNNER)
        return false;

    relay_end_leg(leg);
    if (waiter.address)
        RULES->waiters[RULES->waiter_count++] = waiter;
    else if (leg->ends_turn)
        RELAY->runners[RELAY->running].awaits_input = true;
    else
        arch_finish_syscall(&MAILBOX->registers, leg->outcome.result);
    deadline = timeout ? now + timeout : deadline;
    RULES->due = leg->ends_turn && deadline < RULES->due ? deadline : RULES->due;
    return go_on(leg, next, work);
}
