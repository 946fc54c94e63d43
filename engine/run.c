/* The one run loop. Most halts are the cache's own business (a missing translation, a store into
 * code) and are settled here, unseen; only those that the program could notice become events. */
#include "engine/engine.h"
#include "engine/forecast.h"
#include "engine/memory/watch.h"
#include "engine/snapshot.h"
#include "engine/team.h"

typedef struct {
    Engine *engine;
    Thread *thread;
    Space *space;
    Goal goal;
    Stop stop;
    bool stopped;
    EntryKind arrival;
    bool step;          /* run the next instruction alone */
    uint32_t resume_at; /* or go on from the middle of a translation */
    bool is_stepping;   /* what runs is one instruction, with no pause in it */
    uint64_t first_ticks;
    uint64_t first_pc;
} Run;

static void stop_with(Run *run, RecordKind kind, uint64_t number)
{
    run->stopped = true;
    run->stop.event = (Record){.kind = kind, .event.number = number};
}

static void raise_fault(Run *run, int number, int code, uint64_t address, Access access)
{
    memset(&run->stop.fault, 0, sizeof run->stop.fault);
    run->stop.fault.si_signo = number;
    run->stop.fault.si_code = code;
    run->stop.fault.si_addr = (void *)address;
    run->stop.access = access;
    stop_with(run, RECORD_FAULT, (uint64_t)number);
}

static void stop_at_syscall(Run *run)
{
    stop_with(run, RECORD_SYSCALL, (uint32_t)arch_syscall_number(&run->thread->registers));
}

static void stop_at_site(Run *run)
{
    run->stop.at_site = run->stop.before_access = true;
    stop_with(run, RECORD_PREEMPT, 0);
}

/* The pc's page cannot be executed, or the instruction runs on into one that cannot. */
static void raise_fetch_fault(Run *run)
{
    uint64_t address = run->thread->registers.pc;
    const Region *region = region_at(run->space, address);
    uint8_t byte;
    if (region && region->protection & PROT_EXEC && space_read(run->space, address, &byte, 1)) {
        address = align_down(address, CODE_PIECE) + CODE_PIECE;
        region = region_at(run->space, address);
    }
    if (!arch_can_jump_to(address))
        raise_fault(run, SIGSEGV, SI_KERNEL, 0, ACCESS_FETCH);
    else if (region && region->protection & PROT_EXEC)
        raise_fault(run, SIGBUS, BUS_ADRERR, address, ACCESS_FETCH);
    else
        raise_fault(run, SIGSEGV, region ? SEGV_ACCERR : SEGV_MAPERR, address, ACCESS_FETCH);
}

static void learn_from_miss(const Run *run, unsigned kind)
{
    lessons_note_code(run->engine->lessons, run->thread->registers.pc, kind);
    if (!run->engine->shuns_forecasts)
        forecast_follow(run->space, run->thread->registers.pc, kind);
}

static void settle_fault(Run *run, const Registers *real, const siginfo_t *info)
{
    Registers *registers = &run->thread->registers;
    const Mailbox *mailbox = run->space->window->mailbox;
    uint64_t overshoot = arch_fault_overshoot(real->pc, info->si_signo, (uint64_t)info->si_addr);
    uint64_t host = real->pc - overshoot - ARCH_WINDOW;
    if (real->pc >= GATE_ADDRESS(GATE_RETURN) && real->pc < GATE_ADDRESS(GATE_END))
        host = mailbox->transfer_source;
    bool in_runtime = host < WINDOW_ONE_OFF;
    Mark mark = {0};
    if (info->si_signo == SIGTRAP && info->si_code == TRAP_TRACE)
        fail("the program single-steps itself, which Reprise does not support");
    uint64_t tls = registers->tls;
    if (in_runtime) {
        *registers = mailbox->registers;
        memcpy(registers->vector, real->vector, sizeof registers->vector);
    } else if (host < WINDOW_MAILBOX && cache_locate(run->space->cache, (uint32_t)host, &mark)) {
        *registers = *real;
        arch_unwind_to_mark(registers, &mark, &mailbox->scratch);
    } else {
        engine_fail_corrupted(run->thread);
    }
    registers->tls = tls;

    uint64_t address = (uint64_t)info->si_addr;
    bool denied = info->si_signo == SIGSEGV && info->si_code == SEGV_ACCERR;
    const WatchedPage *page = denied ? watched_page_at(run->space, address) : NULL;
    if (mark.is_our_access) {
        run->step = true;
    } else if (page) {
        if (!in_runtime && page->aliased && cache_guard_store(run->space->cache, registers->pc)) {
            learn_from_miss(run, MISSED_GUARD);
        } else {
            watch_open_pages(run->space, (Range){address, address + 1});
            run->step = true;
        }
    } else if (in_runtime && mailbox->gate == GATE_SYSCALL) {
        stop_at_syscall(run); /* a bad pointer, for the kernel model to refuse */
    } else {
        Instruction instruction;
        const Region *region = region_at(run->space, address);
        bool is_decoded = cache_decode(run->space->cache, registers->pc, &instruction);
        bool writes = (region && region->protection != PROT_NONE) ||
                      (is_decoded && arch_can_guard(&instruction));
        raise_fault(run, info->si_signo, info->si_code,
                    address == real->pc - overshoot ? registers->pc : address,
                    writes ? ACCESS_WRITE : ACCESS_READ);
        registers->pc += overshoot && is_decoded ? instruction.length : 0;
    }
}

/* The processor faults on the jump itself, so the jump has not happened and has not ticked. */
static bool refuse_impossible_target(Run *run)
{
    Registers *registers = &run->thread->registers;
    if (arch_can_jump_to(registers->pc))
        return false;
    Mark source;
    Instruction transfer;
    if (!cache_locate(run->space->cache, run->space->window->mailbox->transfer_source, &source) ||
        !cache_decode(run->space->cache, source.pc, &transfer))
        engine_fail_corrupted(run->thread);
    arch_undo_transfer(registers, &transfer);
    raise_fault(run, SIGSEGV, SI_KERNEL, 0, ACCESS_READ);
    return true;
}

static void settle_store(Run *run)
{
    Mailbox *mailbox = run->space->window->mailbox;
    uint64_t address = mailbox->operand;
    const WatchedPage *page = watched_page_at(run->space, address);
    if (!page || mailbox->operand_size > run->engine->memory.page_size)
        engine_fail_corrupted(run->thread);
    watch_store_hit(run->space, (Range){address, address + mailbox->operand_size});
    uint32_t resume_at = (uint32_t)(mailbox->resume - ARCH_WINDOW);
    if (cache_is_live(run->space->cache, resume_at)) {
        mailbox->operand = ARCH_WINDOW + WINDOW_ALIASES + ALIAS_OFFSET(address);
        run->resume_at = resume_at;
    } else {
        run->step = true;
    }
}

static void settle_emulation(Run *run)
{
    if (cache_is_inspected(run->space->cache) && !run->is_stepping) {
        run->stop.paused = true;
        stop_with(run, RECORD_PREEMPT, 0);
        return;
    }
    Instruction instruction;
    if (!cache_decode(run->space->cache, run->thread->registers.pc, &instruction))
        engine_fail_corrupted(run->thread);
    if (instruction.needs_entropy)
        stop_with(run, RECORD_ENTROPY, 0);
    else
        arch_emulate(&run->thread->registers, &instruction,
                     engine_cpu_number(run->engine, run->thread));
}

/* Returns the ticks to add to those that the translated code counted. */
static int settle_gate(Run *run, uint32_t gate)
{
    if (gate < ENTRY_KINDS || gate == GATE_TICKS_SPENT) {
        if (refuse_impossible_target(run))
            return ticks_on_arrival(gate) ? 0 : -1;
        if (gate < ENTRY_KINDS) {
            run->arrival = (EntryKind)gate;
            learn_from_miss(run, gate);
        }
        return ticks_on_arrival(gate);
    }
    if (gate == GATE_SYSCALL)
        stop_at_syscall(run);
    else if (gate == GATE_STORE)
        settle_store(run);
    else if (gate == GATE_PROBE)
        stop_at_site(run);
    else if (gate == GATE_EMULATE)
        settle_emulation(run);
    else if (gate == GATE_ANSWER)
        raise_fault(run, SIGSEGV, SI_KERNEL, 0, ACCESS_READ);
    else
        engine_fail_corrupted(run->thread);
    return 0;
}

static void load_mailbox(const Run *run, uint32_t host, uint64_t budget)
{
    const Engine *engine = run->engine;
    const Thread *thread = run->thread;
    Mailbox *mailbox = run->space->window->mailbox;
    uint64_t now = engine_now(engine);
    mailbox->registers = thread->registers;
    mailbox->resume = ARCH_WINDOW + host;
    mailbox->one_off = host == WINDOW_ONE_OFF;
    mailbox->relays = run->goal.team && !mailbox->one_off;
    mailbox->ticks_left = budget;
    mailbox->ticks_forfeited = 0;
    mailbox->hints_left = run->goal.hints;
    mailbox->thread_id = thread->id;
    mailbox->process_id = thread->process->id;
    mailbox->cpu_number = engine_cpu_number(engine, thread);
    mailbox->ended_at_site = false;
    mailbox->probed_as = !(engine->probed_roles >> thread->role & 1) ? 0
                         : thread->handler_depth                     ? -thread->id
                                                                     : thread->id;
    mailbox->probe_passed = thread->probe_ticks == thread->ticks ? thread->probe_pc : 0;
    mailbox->clock = engine->clock;
    mailbox->ticks_at_expiry = engine->ticks_since_anchor + budget;
    mailbox->realtime_offset = engine->realtime_offset;
    mailbox->thread_cpu_offset = thread->cpu_time - now;
    mailbox->process_cpu_offset = thread->process->cpu_time - now;
}

static void take_registers(const Run *run, const Registers *left)
{
    Registers *registers = &run->thread->registers;
    uint64_t tls = registers->tls;
    *registers = *left;
    registers->tls = tls;
}

static void begin_running(Engine *engine, Thread *thread)
{
    if (engine->last_runner != thread->id)
        arch_drop_reservation(&thread->registers);
    engine->last_runner = thread->id;
}

/* Catches up with a relay. Returns the budget of the leg that it has stopped in. */
static uint64_t read_legs(Run *run, uint64_t budget)
{
    Engine *engine = run->engine;
    Team *team = run->goal.team;
    while (team->legs_read < smaller(team->relay->leg_count, RELAY_LEGS)) {
        const RelayLeg *leg = &team->relay->legs[team->legs_read++];
        uint64_t ticks = leg->ticks - engine->ticks_since_anchor;
        if (ticks > budget || leg->next >= team->count)
            engine_fail_corrupted(run->thread);
        take_registers(run, &leg->registers);
        arch_registers_sanitise(&run->thread->registers, &engine->cpu);
        engine_count_ticks(engine, run->thread, ticks);
        Stop stop = {.thread = run->thread,
                     .team = team,
                     .leg = leg,
                     .event.kind = leg->is_call ? RECORD_SYSCALL : RECORD_PREEMPT};
        stop.event.event.number = leg->is_call ? (uint32_t)arch_syscall_number(&leg->registers) : 0;
        run->thread = team->threads[leg->next];
        run->thread->process->tracee.tls = run->thread->registers.tls;
        budget = leg->next_budget;
        run->goal.pc = team->leg_ended(team->context, &stop, run->thread);
        run->goal.ticks = run->thread->ticks + budget;
        begin_running(engine, run->thread);
    }
    return budget;
}

static void execute(Run *run, uint32_t host)
{
    Thread *thread = run->thread;
    const Mailbox *mailbox = run->space->window->mailbox;
    uint64_t budget = run->goal.ticks > thread->ticks ? run->goal.ticks - thread->ticks : 1;
    load_mailbox(run, host, budget);
    Registers real = {0};
    siginfo_t fault;
    Halt halt = tracee_run(&thread->process->tracee, &real, &fault);
    if (run->goal.team)
        budget = read_legs(run, budget);
    thread = run->thread;
    if (halt == HALT_GONE) {
        run->stopped = true;
        return;
    }
    uint64_t forfeited = mailbox->ticks_forfeited;
    if (forfeited > budget || mailbox->ticks_left > budget - forfeited)
        engine_fail_corrupted(run->thread);
    uint64_t ticks = budget - forfeited - mailbox->ticks_left;
    run->goal.hints = mailbox->hints_left;
    run->stop.at_site |= mailbox->ended_at_site;
    if (forfeited)
        run->goal.ticks -= forfeited;

    if (halt != HALT_FAULT && !run->engine->memory.open_pages.count)
        cache_mend(run->space->cache, mailbox->gate == GATE_STORE ? mailbox->operand : 0);
    if (halt == HALT_FAULT) {
        settle_fault(run, &real, &fault);
    } else {
        take_registers(run, &mailbox->registers);
        ticks += (uint64_t)settle_gate(run, mailbox->gate);
    }
    arch_registers_sanitise(&thread->registers, &run->engine->cpu);
    engine_count_ticks(run->engine, thread, ticks);
}

/* Between ticks the pc only rises, so the last stretch to a position is a straight run. */
static void advance(Run *run)
{
    Thread *thread = run->thread;
    CodeCache *cache = run->space->cache;
    Goal *goal = &run->goal;
    uint64_t pc = thread->registers.pc;
    uint32_t host = run->resume_at;
    run->is_stepping = run->step || goal->one_instruction;
    if (!host && run->step) {
        host = cache_one_off(cache, pc, 0);
    } else if (!host) {
        watch_close_pages(&run->engine->memory);
        if (thread->ticks == goal->ticks && goal->instructions) {
            goal->pc = cache_look_ahead(cache, pc, goal->instructions);
            goal->instructions = 0;
        }
        bool has_moved = thread->ticks != run->first_ticks || pc != run->first_pc;
        if (thread->ticks > goal->ticks || (thread->ticks == goal->ticks && pc >= goal->pc) ||
            (goal->one_instruction && has_moved)) {
            stop_with(run, RECORD_PREEMPT, 0);
            return;
        }
        host = goal->one_instruction          ? cache_one_off(cache, pc, 0)
               : thread->ticks == goal->ticks ? cache_one_off(cache, pc, goal->pc)
                                              : cache_enter(cache, pc, run->arrival);
    }
    run->resume_at = 0;
    run->step = false;
    run->arrival = ENTRY_PLAIN;
    if (host)
        execute(run, host);
    else
        raise_fetch_fault(run);
}

Stop engine_approach(Engine *engine, Goal goal)
{
    Thread *thread = goal.thread;
    Run run = {.engine = engine,
               .thread = thread,
               .space = thread->process->space,
               .goal = goal,
               .arrival = ENTRY_PLAIN,
               .first_ticks = thread->ticks,
               .first_pc = thread->registers.pc};
    begin_running(engine, thread);
    while (!run.stopped)
        advance(&run);
    run.stop.thread = run.thread;
    run.stop.team = goal.team;
    run.stop.gone = thread->process->tracee.gone;
    if (run.stop.gone) /* its ticks so far have moved the clock, so replay must have them */
        stop_with(&run, RECORD_PREEMPT, 0);
    return run.stop;
}

void engine_conclude(Engine *engine, Thread *thread, Stop *stop)
{
    Record *event = &stop->event;
    event->thread = (uint64_t)thread->id;
    event->event.ticks = thread->ticks - thread->ticks_at_event;
    event->event.pc = thread->registers.pc;
    event->event.digest = arch_registers_digest(&thread->registers);
    thread->ticks_at_event = thread->ticks;
    if (stop->at_site) {
        thread->probe_pc = thread->registers.pc;
        thread->probe_ticks = thread->ticks;
    }
    if (event->kind == RECORD_SYSCALL)
        engine_advance_clock(engine, thread, NANOSECONDS_PER_SYSCALL);
}

void engine_run(Engine *engine, EventSource *source)
{
    for (Goal goal; source->next(source, &goal);) {
        Stop stop = engine_approach(engine, goal);
        engine_conclude(engine, stop.thread, &stop);
        source->stopped(source, stop.thread, &stop);
    }
}
