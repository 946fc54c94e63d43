/* Wanders through a trace at random, and checks each shortcut of the debugger against the slow way:
 * stepping one instruction at a time and looking at everything after each.
 *
 * usage: wander TRACE SEED ROUNDS */
#include "replayer/travel.h"
#include "trace/summary.h"

#include <xxhash.h>

enum { TRAIL_LENGTH = 300, STEPS_BACK = 3, WATCHED_SIZE = 24, LARGEST_HASHED = 512 << 10 };

typedef struct {
    Moment moment;
    uint64_t thread; /* whose turn it is */
    uint64_t pc;
    uint32_t registers;
    uint64_t watched; /* a digest, or 0 if it cannot be read */
    bool executes;    /* next comes an instruction of the process in focus */
} Sight;

typedef struct {
    Travel *travel;
    uint64_t random;
    Range watched;
    VECTOR(Sight) trail;
    uint64_t compared;
} Wanderer;

static void check(Wanderer *wanderer, bool holds, const char *claim)
{
    Moment now = replay_now(&wanderer->travel->replay);
    if (!holds)
        fail("not true at event %lu, %lu ticks, pc %#lx: %s", now.event, now.position.ticks,
             now.position.pc, claim);
    wanderer->compared++;
}

static uint64_t digest_of(const Space *space, Range range)
{
    static uint8_t bytes[LARGEST_HASHED];
    size_t size = smaller(range.end - range.start, sizeof bytes);
    size = tracee_read(space_tracee(space), range.end - size, bytes, size);
    return size ? XXH3_64bits(bytes, size) : 0;
}

/* The top of every mapping that can change, in every process. */
static uint64_t digest_of_memory(const Engine *engine)
{
    uint64_t digest = 0;
    VECTOR_EACH (process, engine->processes)
        VECTOR_EACH (region, (*process)->space->regions)
            if (region->protection & PROT_WRITE || region->flags & MAPPING_SHARED)
                digest =
                    digest * 3 + digest_of((*process)->space, (Range){region->start, region->end});
    return digest;
}

static Sight look(const Wanderer *wanderer)
{
    const Replay *replay = &wanderer->travel->replay;
    const Thread *thread = replay->thread;
    Position goal = {thread->ticks_at_event + replay->expected.event.ticks,
                     replay->expected.event.pc};
    bool is_preempted =
        replay->expected.kind == RECORD_PREEMPT && !position_before(position_of(thread), goal);
    return (Sight){replay_now(replay),
                   (uint64_t)thread->id,
                   thread->registers.pc,
                   arch_registers_digest(&thread->registers),
                   digest_of(travel_process(wanderer->travel)->space, wanderer->watched),
                   !replay->arrived && !is_preempted &&
                       thread->process == travel_process(wanderer->travel)};
}

static void expect_sight(Wanderer *wanderer, const Sight *expected, const char *claim)
{
    Sight seen = look(wanderer);
    check(wanderer,
          !moment_before(seen.moment, expected->moment) &&
              !moment_before(expected->moment, seen.moment) &&
              seen.registers == expected->registers && seen.watched == expected->watched,
          claim);
}

/* Often just before an event, so that the trail crosses it. */
static void go_anywhere(Wanderer *wanderer)
{
    Travel *travel = wanderer->travel;
    const Focus *focus = &travel->focus;
    uint64_t event = focus->begin.event +
                     random_below(&wanderer->random, focus->end.event - focus->begin.event + 1);
    travel_seek(travel, (Moment){event, START_OF_TURN, NEVER});
    uint64_t length = travel->replay.expected.event.ticks;
    uint64_t reach = random_below(&wanderer->random, 2) ? length : smaller(length, 20);
    uint64_t ticks =
        travel->replay.thread->ticks_at_event + length - random_below(&wanderer->random, reach + 1);
    if (ticks > travel->replay.thread->ticks)
        travel_seek(travel, (Moment){event, {ticks, 0}, NEVER});
}

/* Near the stack pointer, or wherever a system call's argument points. */
static void choose_watched(Wanderer *wanderer)
{
    const Registers *registers = &travel_likeliest_thread(wanderer->travel, 0)->registers;
    uint64_t address =
        arch_syscall_argument(registers, (unsigned)random_below(&wanderer->random, 3));
    if (!region_at(travel_process(wanderer->travel)->space, address) ||
        random_below(&wanderer->random, 2))
        address = arch_stack_pointer(registers) - random_below(&wanderer->random, 96);
    wanderer->watched =
        (Range){address, address + 1 + random_below(&wanderer->random, WATCHED_SIZE)};
}

static void lay_trail(Wanderer *wanderer)
{
    Replay *replay = &wanderer->travel->replay;
    wanderer->trail.count = 0;
    VECTOR_PUSH(wanderer->trail, look(wanderer));
    while (wanderer->trail.count < TRAIL_LENGTH &&
           moment_before(replay_now(replay), wanderer->travel->focus.end)) {
        (replay->arrived ? replay_next_turn : replay_step)(replay);
        VECTOR_PUSH(wanderer->trail, look(wanderer));
    }
}

/* A thread's last instruction is undone by going to the latest sight that executes it. */
static void check_steps_back(Wanderer *wanderer)
{
    const Sight *trail = wanderer->trail.items;
    size_t last = wanderer->trail.count - 1;
    travel_seek(wanderer->travel, trail[last].moment);
    for (size_t i = last; i > 0 && last - i < STEPS_BACK; i--) {
        if (!trail[i - 1].executes || trail[i].moment.position.ticks == NEVER)
            return;
        Hit hit = travel_back(wanderer->travel, (Motion){.thread = trail[i].thread, .steps = true});
        check(wanderer, hit.kind == HIT_STEP, "a step back is a step");
        expect_sight(wanderer, &trail[i - 1], "a step back undoes a step");
    }
}

/* A watch also stops for a write that changes nothing, so each change must be among its stops. */
static void check_watch(Wanderer *wanderer)
{
    Travel *travel = wanderer->travel;
    const Sight *trail = wanderer->trail.items;
    const Sight *last_change = NULL;
    travel_seek(travel, trail[0].moment);
    VECTOR_PUSH(travel->watches.list, (Watch){wanderer->watched, TOUCH_WRITE});
    for (size_t i = 1; i < wanderer->trail.count; i++) {
        if (!trail[i - 1].watched || !trail[i].watched || trail[i].watched == trail[i - 1].watched)
            continue;
        Hit hit = {0};
        while (moment_before(replay_now(&travel->replay), trail[i].moment))
            hit = travel_forward(travel, (Motion){0});
        check(wanderer, hit.kind == HIT_WATCH, "a change is a hit");
        expect_sight(wanderer, &trail[i], "a watch stops just after a change");
        last_change = &trail[i];
    }
    if (last_change) {
        travel_back(travel, (Motion){0});
        expect_sight(wanderer, last_change - 1, "going back, a watch stops just before a change");
    }
    travel->watches.list.count = 0;
}

static void check_breakpoint(Wanderer *wanderer)
{
    Travel *travel = wanderer->travel;
    const Sight *trail = wanderer->trail.items;
    size_t count = wanderer->trail.count;
    uint64_t pc = trail[random_below(&wanderer->random, count)].pc;
    VECTOR_PUSH(travel->breakpoints, pc);
    size_t first = count;
    size_t last = count;
    for (size_t i = 0; i + 1 < count; i++)
        if (trail[i].executes && trail[i].pc == pc) {
            first = smaller(first, i);
            last = i;
        }
    if (first < count) {
        travel_seek(travel, trail[0].moment);
        check(wanderer, travel_forward(travel, (Motion){0}).kind == HIT_BREAKPOINT, "it is hit");
        expect_sight(wanderer, &trail[first], "a breakpoint stops at its first visit");
        travel_seek(travel, trail[count - 1].moment);
        travel_back(travel, (Motion){0});
        expect_sight(wanderer, &trail[last], "going back, a breakpoint stops at its last visit");
    }
    travel->breakpoints.count = 0;
}

static void wander_once(Wanderer *wanderer)
{
    Travel *travel = wanderer->travel;
    go_anywhere(wanderer);
    choose_watched(wanderer);
    history_offer(&travel->history, &travel->replay, 1);
    Sight start = look(wanderer);
    uint64_t memory = digest_of_memory(travel->replay.engine);
    lay_trail(wanderer);
    check_steps_back(wanderer);
    check_watch(wanderer);
    check_breakpoint(wanderer);
    go_anywhere(wanderer);
    travel_seek(travel, start.moment);
    expect_sight(wanderer, &start, "a checkpoint keeps the registers");
    check(wanderer, digest_of_memory(travel->replay.engine) == memory, "a checkpoint keeps memory");
}

int main(int count, char **arguments)
{
    if (count != 4)
        fail("usage: wander TRACE SEED ROUNDS");
    Wanderer wanderer = {.random = strtoull(arguments[2], NULL, 10)};
    uint64_t rounds = strtoull(arguments[3], NULL, 10);
    Summary summary = summarise(arguments[1], NULL);
    for (size_t i = 0; i < smaller(summary.processes.count, 2); i++) {
        uint64_t process = summary.processes.items[i ? summary.processes.count - 1 : 0].id;
        Focus focus = focus_choose(arguments[1], process, 0);
        focus.signal = 0;
        wanderer.travel = travel_open(arguments[1], &focus, GIB);
        for (uint64_t round = 0; round < rounds; round++)
            wander_once(&wanderer);
        travel_seek(wanderer.travel, focus.end);
        travel_close(wanderer.travel);
    }
    printf("passed: %lu comparisons\n", wanderer.compared);
    VECTOR_FREE(wanderer.trail);
    summary_free(&summary);
    return EXIT_SUCCESS;
}
