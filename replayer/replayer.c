/* The replayer is the engine's other source of events. It applies effects until it reads an event,
 * runs that thread to there, and checks that it arrived in the same state. */
#include "replayer/replayer.h"

#include "replayer/script.h"

#include <errno.h>
#include <unistd.h>
#include <xxhash.h>

static uint64_t event_number(const Replay *replay)
{
    return reader_totals(replay->reader)->events;
}

static void print_event(const char *label, const Record *event)
{
    fprintf(stderr, "  %s: %s", label, record_layouts[event->kind].name);
    if (event->kind == RECORD_SYSCALL || event->kind == RECORD_FAULT)
        fprintf(stderr, " %lu", event->event.number);
    fprintf(stderr, " at pc %#lx after %lu ticks, register digest %08lx\n", event->event.pc,
            event->event.ticks, event->event.digest);
}

static _Noreturn void diverged(const Replay *replay, const Thread *thread, const Record *actual,
                               const char *how)
{
    notice("replay diverged at event %lu, in thread %d (%s): %s", event_number(replay), thread->id,
           thread->name, how);
    if (actual) {
        print_event("recorded", &replay->expected);
        print_event("replayed", actual);
    }
    arch_registers_print(&thread->registers, stderr);
    exit(EXIT_REPRISE);
}

static Thread *running_thread(const Replay *replay, const Record *record)
{
    Thread *thread = engine_thread(replay->engine, record->thread);
    if (!thread || !thread->process->space)
        reader_damaged(replay->reader, "it names a thread that does not exist");
    return thread;
}

/* The bytes come from the replayed program's memory; the trace holds only their digest. `taken` is
 * a copy of them, or null if they are still there. */
static void repeat_output(const Replay *replay, const Record *output, const void *taken)
{
    static uint8_t from_memory[RECORD_MAX_DATA];
    const Thread *thread = running_thread(replay, output);
    const void *bytes = taken ? taken : from_memory;
    size_t size = output->output.size;
    if (size > sizeof from_memory ||
        (output->output.stream != STDOUT_FILENO && output->output.stream != STDERR_FILENO))
        reader_damaged(replay->reader, "an output record is malformed");
    if (size && ((!taken &&
                  !space_read(thread->process->space, output->output.address, from_memory, size)) ||
                 (uint32_t)XXH3_64bits(bytes, size) != output->output.digest))
        diverged(replay, thread, NULL, "its output differs");
    if (replay->shows_output &&
        !write_fully((int)output->output.stream, size ? bytes : output->data,
                     size ? size : output->size))
        fail("cannot write the program's output: %s", strerror(errno));
}

static void borrow_file(const Replay *replay, const Record *key)
{
    Memory *memory = &replay->engine->memory;
    MappedFile *file = memory_file(memory, key->key.id);
    if (file && file_borrow(memory, file, (StoreKey){key->key.high, key->key.low}))
        reader_pass_over_file(replay->reader);
}

static void compare_memory(Replay *replay, const Record *recorded)
{
    const Thread *thread = running_thread(replay, recorded);
    const Space *space = thread->process->space;
    const Region *found = region_at(space, recorded->checksum.address);
    Range range = {recorded->checksum.address,
                   recorded->checksum.address + recorded->checksum.size};
    if (!found || !range_is_usable(space, range) || range.end > found->end)
        reader_damaged(replay->reader, "it has a checksum of memory that does not exist");
    Region region = region_clipped(found, range);
    if (space_checksum(space, &region) != recorded->checksum.digest)
        diverged(replay, thread, NULL,
                 format_text("its memory differs between %#lx and %#lx", range.start, range.end));
}

void replay_apply(Replay *replay, const Record *effect)
{
    if (effect->kind == RECORD_CHECKSUM && replay->is_straight)
        compare_memory(replay, effect);
    if (effect->kind == RECORD_FILE_KEY && replay->is_straight)
        borrow_file(replay, effect);
    replay->hung |= effect->kind == RECORD_HANG;
    if (effect->kind == RECORD_OUTPUT)
        repeat_output(replay, effect, NULL);
    long result = engine_apply(replay->engine, effect);
    if (result < 0)
        fail("cannot replay the %s record after event %lu, for thread %lu: %s",
             record_layouts[effect->kind].name, event_number(replay), effect->thread,
             strerror((int)-result));
}

bool replay_next_effect(Replay *replay, Record *effect)
{
    if (!reader_next(replay->reader, effect))
        fail("%s ends before its program did; replayed %lu events, up to its last whole frame",
             reader_path(replay->reader), event_number(replay));
    if (effect->kind == RECORD_END) {
        replay->status = (int)effect->value;
        replay->thread = NULL;
        return false;
    }
    if (!record_is_event(effect->kind))
        return true;
    if (event_number(replay) % 64 == 0)
        placement_review(replay->engine);
    replay->expected = *effect;
    replay->thread = running_thread(replay, effect);
    replay->arrived = false;
    return false;
}

void replay_next_turn(Replay *replay)
{
    for (Record effect; replay_next_effect(replay, &effect);)
        replay_apply(replay, &effect);
}

static void arrive(Replay *replay, Stop *stop)
{
    Thread *thread = replay->thread;
    engine_conclude(replay->engine, thread, stop);
    const Record *expected = &replay->expected;
    const Record *actual = &stop->event;
    if (actual->kind != expected->kind || actual->event.ticks != expected->event.ticks ||
        actual->event.pc != expected->event.pc)
        diverged(replay, thread, actual, "it stopped somewhere else");
    if (actual->event.digest != expected->event.digest ||
        actual->event.number != expected->event.number)
        diverged(replay, thread, actual, "its registers differ");
    replay->arrived = true;
    replay->ticks_of_events += actual->event.ticks;
    replay->fault = stop->fault;
}

/* Other events than preemptions stop the thread by themselves, perhaps by taking one tick back. */
static Position event_bound(const Replay *replay)
{
    const Record *event = &replay->expected;
    bool is_preemption = event->kind == RECORD_PREEMPT;
    return (Position){
        saturating_add(replay->thread->ticks_at_event,
                       saturating_add(event->event.ticks, is_preemption ? 0 : EVENT_SPARE_TICKS)),
        is_preemption ? event->event.pc : 0};
}

static uint64_t leg_ended(void *context, Stop *stop, Thread *next)
{
    Replay *replay = context;
    arrive(replay, stop);
    for (Record effect; replay_next_effect(replay, &effect);)
        if (effect.kind == RECORD_WRITE)
            script_next_data(stop->team, effect.size);
        else if (effect.kind == RECORD_OUTPUT)
            repeat_output(replay, &effect, script_next_data(stop->team, effect.output.size));
        else
            replay_apply(replay, &effect);
    if (!replay->thread || replay->thread != next)
        engine_fail_corrupted(stop->thread);
    return event_bound(replay).pc;
}

static bool approach(Replay *replay, Position limit, bool one_instruction)
{
    Position bound = event_bound(replay);
    Position goal = position_before(bound, limit) ? bound : limit;
    bool had_room = position_before(position_of(replay->thread), bound);
    Team team = {.leg_ended = leg_ended, .context = replay};
    bool relays = replay->is_straight &&
                  script_prepare(&team, replay->engine, &replay->expected, replay->reader);
    Stop stop = engine_approach(replay->engine, (Goal){.thread = replay->thread,
                                                       .ticks = goal.ticks,
                                                       .pc = goal.pc,
                                                       .one_instruction = one_instruction,
                                                       .team = relays ? &team : NULL});
    stop.thread->process->tracee.arrived.count = 0; /* signals from outside are no part of it */
    if (stop.gone)
        fail("the replayed process was killed from outside, at event %lu", event_number(replay));
    if (stop.event.kind != RECORD_PREEMPT || !had_room)
        arrive(replay, &stop);
    return stop.paused;
}

bool replay_run(Replay *replay, Position limit)
{
    return approach(replay, limit, false);
}

void replay_step(Replay *replay)
{
    approach(replay, AT_THE_EVENT, true);
}

Moment replay_now(const Replay *replay)
{
    const Thread *thread = replay->thread;
    uint64_t event = event_number(replay);
    return (Moment){
        event, replay->arrived ? AT_THE_EVENT : position_of(thread),
        effort_of(event, replay->ticks_of_events + thread->ticks - thread->ticks_at_event)};
}

static void check_machine(const TraceHeader *header, const TraceReader *reader)
{
    const char *path = reader_path(reader);
    if (strcmp(header->isa, ARCH_NAME) != 0)
        fail("%s was recorded on %s, and this machine is %s", path, header->isa, ARCH_NAME);
    if (header->page_size != (uint64_t)getpagesize())
        fail("%s was recorded with pages of %lu bytes, and this machine has %d", path,
             header->page_size, getpagesize());
    CpuModel cpu;
    if (header->cpu.count != sizeof cpu)
        reader_damaged(reader, "its description of the processor is malformed");
    memcpy(&cpu, header->cpu.items, sizeof cpu);
    const char *missing = arch_cpu_missing_feature(&cpu);
    if (missing)
        fail("%s needs a processor with %s, which this one lacks", path, missing);
    if (!arch_cpu_same_vendor(&cpu))
        notice("%s was recorded on another vendor's processor; the replay may diverge", path);
}

static Replay start(const char *path, bool is_straight)
{
    Replay replay = {.reader = reader_open(path, true), .is_straight = is_straight};
    TraceHeader header;
    header_read(&header, replay.reader);
    check_machine(&header, replay.reader);
    replay.engine = engine_create(&header, NULL);
    header_free(&header);
    replay_next_turn(&replay);
    return replay;
}

Replay replay_open(const char *path)
{
    return start(path, false);
}

void replay_close(Replay *replay)
{
    engine_destroy(replay->engine);
    reader_close(replay->reader);
}

int replay_trace(const char *path)
{
    Replay replay = start(path, true);
    replay.shows_output = true;
    while (replay.thread) {
        if (replay.arrived)
            replay_next_turn(&replay);
        else
            replay_run(&replay, AT_THE_EVENT);
    }
    replay_close(&replay);
    return replay.hung ? EXIT_HUNG : exit_status_of(replay.status);
}
