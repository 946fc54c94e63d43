/* The portable part of what runs inside a traced process. It answers whatever needs no tracer, and
 * makes system calls on the tracer's behalf. Freestanding, with no data of its own.
 *
 * An answer writes the program's memory before it changes a register, so that after a fault the
 * tracer finds the instruction not yet begun. */
#include "arch/relay.h"

#include <asm/unistd.h>
#include <linux/time.h>
#include <stddef.h>

#define MAILBOX RUNTIME_VIEW(Mailbox, WINDOW_MAILBOX)
#define FACTS RUNTIME_VIEW(const Facts, WINDOW_FACTS)

enum { NANOSECONDS = 1000000000 };

void *memcpy(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);

void *memcpy(void *to, const void *from, size_t size)
{
    size_t done = 0;
    for (; done + sizeof(uint64_t) <= size; done += sizeof(uint64_t))
        __builtin_memcpy((char *)to + done, (const char *)from + done, sizeof(uint64_t));
    for (; done < size; done++)
        ((char *)to)[done] = ((const char *)from)[done];
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    for (size_t done = 0; done < size; done++)
        ((char *)to)[done] = (char)byte;
    return to;
}

uint64_t runtime_ticks(void)
{
    return MAILBOX->ticks_at_expiry - MAILBOX->ticks_left - MAILBOX->ticks_forfeited;
}

uint64_t runtime_now(void)
{
    return clock_line_at(&MAILBOX->clock, runtime_ticks());
}

void runtime_end_turn(void)
{
    MAILBOX->ticks_forfeited += MAILBOX->ticks_left - 1;
    MAILBOX->ticks_left = 1;
}

static bool take_hint(uint32_t weight)
{
    if (MAILBOX->hints_left > weight)
        MAILBOX->hints_left -= weight;
    else if (MAILBOX->hints_left) {
        runtime_end_turn();
        MAILBOX->gave_way = true;
    }
    return true;
}

static bool read_clock(int32_t clock, struct timespec *result)
{
    uint64_t offset;
    if (clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_RAW || clock == CLOCK_BOOTTIME ||
        clock == CLOCK_MONOTONIC_COARSE)
        offset = 0;
    else if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI)
        offset = MAILBOX->realtime_offset;
    else if (clock == CLOCK_THREAD_CPUTIME_ID || clock == THREAD_CPU_CLOCK(MAILBOX->thread_id))
        offset = MAILBOX->thread_cpu_offset;
    else if (clock == CLOCK_PROCESS_CPUTIME_ID)
        offset = MAILBOX->process_cpu_offset;
    else
        return false;
    uint64_t now = runtime_now() + offset;
    *result = (struct timespec){(long)(now / NANOSECONDS), (long)(now % NANOSECONDS)};
    return true;
}

static bool answer_syscall(Registers *registers)
{
    uint64_t first = arch_syscall_argument(registers, 0);
    uint64_t second = arch_syscall_argument(registers, 1);
    struct timespec now;
    long result = 0;
    switch (arch_syscall_number(registers)) {
    case __NR_clock_gettime:
        if (!read_clock((int32_t)first, (struct timespec *)second))
            return false;
        break;
    case __NR_gettimeofday:
        read_clock(CLOCK_REALTIME, &now);
        if (first)
            *(struct timeval *)first = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
        if (second)
            *(struct timezone *)second = (struct timezone){0, 0};
        break;
#ifdef __NR_time
    case __NR_time:
        read_clock(CLOCK_REALTIME, &now);
        result = now.tv_sec;
        if (first)
            *(long *)first = result;
        break;
#endif
    case __NR_getcpu:
        if (first)
            *(uint32_t *)first = MAILBOX->cpu_number;
        if (second)
            *(uint32_t *)second = 0;
        break;
    case __NR_gettid:
        result = MAILBOX->thread_id;
        break;
    case __NR_getpid:
        result = MAILBOX->process_id;
        break;
    case __NR_sched_yield:
        take_hint(UINT32_MAX);
        break;
    default:
        return false;
    }
    arch_finish_syscall(registers, result);
    return true;
}

/* Sends a store to its page's alias, unless it would change translated bytes. A store that is not
 * wholly inside a guarded page keeps its address; if that faults, the tracer deals with it. */
static bool redirect_store(void)
{
    uint64_t address = MAILBOX->operand;
    uint64_t page = address & ~(FACTS->page_size - 1);
    uint64_t tag = RUNTIME_VIEW(const uint64_t, WINDOW_ALIAS_TAGS)[ALIAS_TAG_INDEX(page)];
    if (tag != (page | TAG_IN_USE) || address - page + MAILBOX->operand_size > FACTS->page_size)
        return true;
    const uint8_t *translated = RUNTIME_VIEW(const uint8_t, WINDOW_SHADOW) + ALIAS_OFFSET(address);
    for (uint32_t i = 0; i < MAILBOX->operand_size; i++)
        if (translated[i])
            return false;
    MAILBOX->operand = ARCH_WINDOW + WINDOW_ALIASES + ALIAS_OFFSET(address);
    return true;
}

/* Two targets share a dispatch slot, and the other one had it. */
static bool redispatch(EntryKind kind, uint64_t pc)
{
    if (MAILBOX->one_off || pc >= ARCH_USER_LIMIT)
        return false;
    const LabelSlot *slot = label_find(RUNTIME_VIEW(uint8_t, 0), pc, kind);
    if (!slot->host)
        return false;
    dispatch_set(RUNTIME_VIEW(uint8_t, 0), pc, kind, slot->host);
    arch_runtime_redispatch(kind, slot->host);
    return true;
}

/* A relay must do the same whether or not the target has been translated. */
static bool arrive_at_last_tick(void)
{
    if (!MAILBOX->relays || MAILBOX->ticks_left != 1)
        return false;
    MAILBOX->ticks_left = 0;
    MAILBOX->gate = GATE_TICKS_SPENT;
    return runtime_relay();
}

static bool answer(uint32_t gate)
{
    switch (gate) {
    case GATE_SYSCALL:
        return answer_syscall(&MAILBOX->registers) || runtime_relay();
    case GATE_SPIN_HINT:
        return take_hint(1);
    case GATE_STORE:
        return redirect_store();
    case GATE_PROBE:
        return runtime_probe();
    case GATE_ANSWER:
        return arch_runtime_answer();
    case GATE_TICKS_SPENT:
        return runtime_relay();
    default:
        return (gate < DISPATCHED_KINDS && redispatch((EntryKind)gate, MAILBOX->registers.pc)) ||
               (ticks_on_arrival(gate) && arrive_at_last_tick());
    }
}

bool runtime_enter(void)
{
    if (answer(MAILBOX->gate))
        return true;
    arch_runtime_save_vectors();
    return false;
}

bool runtime_wake(void)
{
    while (MAILBOX->calls_made < MAILBOX->call_count) {
        MailboxCall *call = &MAILBOX->calls[MAILBOX->calls_made++];
        call->result = arch_runtime_syscall(call);
        if (call->result < call->minimum)
            return false;
    }
    if (MAILBOX->run)
        arch_runtime_restore_vectors();
    return MAILBOX->run;
}
