/* Ending one leg of a relay and starting the next, which keeps the clocks as the engine would; and
 * following a replay's script. */
#include "engine/runtime/live.h"

static void advance_clock(uint64_t nanoseconds)
{
    MAILBOX->clock.anchor = runtime_now() + nanoseconds;
    MAILBOX->ticks_at_expiry = 0;
}

void relay_end_leg(RelayLeg *leg)
{
    arch_runtime_save_vectors();
    leg->registers = MAILBOX->registers;
    leg->ticks = MAILBOX->ticks_at_expiry = runtime_ticks();
    MAILBOX->ticks_left = MAILBOX->ticks_forfeited = 0;
    MAILBOX->gave_way = false;
    if (leg->is_call)
        advance_clock(RELAY->call_time);
}

Registers *relay_registers(uint8_t runner)
{
    return runner == RELAY->running ? &MAILBOX->registers : &RELAY->runners[runner].registers;
}

static void switch_to(uint8_t runner)
{
    Runner *last = &RELAY->runners[RELAY->running];
    const Runner *next = &RELAY->runners[runner];
    uint64_t now = runtime_now();
    last->registers = MAILBOX->registers;
    last->cpu_time = now + MAILBOX->thread_cpu_offset;
    RELAY->running = runner;
    MAILBOX->registers = next->registers;
    arch_drop_reservation(&MAILBOX->registers);
    MAILBOX->thread_cpu_offset = next->cpu_time - now;
    MAILBOX->thread_id = next->id;
    MAILBOX->cpu_number = next->cpu_number;
    if (next->needs_tls_call)
        arch_runtime_syscall(&next->set_tls);
    arch_runtime_restore_vectors();
}

bool relay_start_leg(RelayLeg *leg, uint8_t next, uint64_t budget)
{
    bool goes_straight_on = next == RELAY->running && MAILBOX->registers.pc != leg->registers.pc;
    leg->next = next;
    leg->next_budget = MAILBOX->ticks_left = budget;
    MAILBOX->ticks_at_expiry += budget;
    __atomic_signal_fence(__ATOMIC_RELEASE); /* the process can be killed anywhere */
    RELAY->leg_count++;
    if (goes_straight_on)
        return true;
    if (next != RELAY->running)
        switch_to(next);
    uint32_t host = label_find(RUNTIME_VIEW(uint8_t, 0), MAILBOX->registers.pc, ENTRY_PLAIN)->host;
    MAILBOX->resume = ARCH_WINDOW + host;
    MAILBOX->gate = ENTRY_PLAIN;
    return host;
}

static void adjust_clock(const Cue *cue)
{
    advance_clock(cue->clock.advance);
    MAILBOX->clock.rate = cue->clock.rate;
    if (cue->runner == NO_RUNNER) { /* idle time */
        MAILBOX->thread_cpu_offset -= cue->clock.advance;
        MAILBOX->process_cpu_offset -= cue->clock.advance;
    }
}

/* The registers are the tracer's to check, a little later. */
static bool follow_script(RelayLeg *leg)
{
    const Cue *cue = &RELAY->cues[RELAY->cue];
    if (cue->run.pc != MAILBOX->registers.pc || cue->run.ends_in_call != leg->is_call ||
        MAILBOX->ticks_left != (leg->is_call ? EVENT_SPARE_TICKS : 0))
        return false;
    relay_end_leg(leg);
    for (cue++; cue->kind != CUE_RUN; cue++)
        if (cue->kind == CUE_RESULT)
            arch_finish_syscall(relay_registers(cue->runner), cue->result);
        else if (cue->kind == CUE_WRITE)
            __builtin_memcpy((void *)cue->move.address, RELAY->data + cue->move.data,
                             cue->move.size);
        else if (cue->kind == CUE_OUTPUT)
            __builtin_memcpy(RELAY->data + cue->move.data, (void *)cue->move.address,
                             cue->move.size);
        else
            adjust_clock(cue);
    RELAY->cue = (uint32_t)(cue - RELAY->cues);
    return relay_start_leg(leg, cue->runner, cue->run.budget);
}

bool runtime_relay(void)
{
    if (!MAILBOX->relays || RELAY->leg_count >= RELAY_LEGS ||
        MAILBOX->registers.pc - 1 >= ARCH_USER_LIMIT)
        return false;
    RelayLeg *leg = &RELAY->legs[RELAY->leg_count];
    leg->is_call = MAILBOX->gate == GATE_SYSCALL;
    leg->next_reads = false;
    if (RELAY->follows_script)
        return follow_script(leg);
    return leg->is_call ? relay_make_call(leg) : relay_give_way(leg);
}
