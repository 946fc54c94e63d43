/* Reading a guide from a trace, and following it. */
#include "recorder/guide.h"

#include "recorder/starts.h"
#include "trace/clock.h"
#include "trace/summary.h"

enum {
    HEARTBEAT_TIMEOUTS = 8,
    POINT_RATIO = 4,
    FEWEST_VARIED_STEPS = 8,
    IDS_PER_JOB = 1 << 16, /* JVMs let the low bits of their pid decide small things */
    STEPS_SEARCHED = 512,
    MOST_STRAYS = 64,
    SPARE_TICKS = 100000
};

typedef struct {
    Role role;
    uint64_t timeouts; /* in a row */
} GuidedThread;

typedef struct {
    Guide guide;
    TraceClock clock;
    Step pending;
    VECTOR(GuidedThread) threads;
    Starts starts;
    VECTOR(uint64_t) steps_at_starts;
} Loader;

static void note_context(Loader *loader, GuidedThread *thread, const Record *record)
{
    Step *pending = &loader->pending;
    if (record->kind == RECORD_NAME) {
        char *name = record_text(record);
        thread->role = role_of_thread(name);
        free(name);
    } else if (record->kind == RECORD_WAKE) {
        thread->timeouts = record->wake.timed_out ? thread->timeouts + 1 : 0;
    }
    pending->follows_sample |= record->kind == RECORD_SAMPLE && record->value == SAMPLE_TIMER;
    pending->follows_poll |= (record->kind == RECORD_WAKE && !record->wake.by) ||
                             record->kind == RECORD_SIGNAL || record->kind == RECORD_SAMPLE;
    starts_observe(&loader->starts, record, thread->role);
    if (loader->steps_at_starts.count < loader->starts.by_program.count)
        VECTOR_PUSH(loader->steps_at_starts, loader->guide.steps.count);
}

static void load_record(Loader *loader, const Record *record)
{
    /* Each id is first named by the record that makes it, so they come in order. */
    uint64_t index = record->thread - loader->guide.header.first_thread;
    while (record->kind == RECORD_CLONE && loader->threads.count <= loader->guide.steps.count &&
           loader->threads.count <= record->clone.child - loader->guide.header.first_thread)
        VECTOR_PUSH(loader->threads, (GuidedThread){0});
    GuidedThread *thread =
        index < loader->threads.count ? &loader->threads.items[index] : &(GuidedThread){0};
    if (record->kind == RECORD_BRANCH) {
        VECTOR_PUSH(loader->guide.steps, (Step){.kind = RECORD_BRANCH, .pc = record->value});
    } else if (record_is_event(record->kind)) {
        Step step = {loader->clock.now,
                     record->event.ticks,
                     record->event.pc,
                     (uint32_t)index,
                     (uint32_t)loader->clock.line.rate,
                     (uint16_t)record->event.number,
                     (uint8_t)record->kind,
                     loader->pending.follows_poll,
                     loader->pending.follows_sample,
                     thread->role == ROLE_NONE && thread->timeouts < HEARTBEAT_TIMEOUTS};
        VECTOR_PUSH(loader->guide.steps, step);
        loader->guide.event_count++;
        loader->pending = (Step){0};
    }
    trace_clock_follow(&loader->clock, record);
    note_context(loader, thread, record);
}

/* The last is where the program's own threads began; each before it varies a quarter as much. */
static void choose_points(Guide *guide, uint64_t first)
{
    uint64_t work = 0;
    for (size_t i = first; i < guide->steps.count; i++)
        work += guide->steps.items[i].is_work;
    uint64_t divisor = 1;
    for (size_t i = 1; i < MAX_GUIDE_POINTS && work / divisor / POINT_RATIO >= FEWEST_VARIED_STEPS;
         i++)
        divisor *= POINT_RATIO;
    uint64_t passed = 0;
    for (size_t i = guide->steps.count; i > first && divisor > 1; i--) {
        passed += guide->steps.items[i - 1].is_work;
        if (passed == work / divisor) {
            guide->points[guide->point_count++] = i - 1;
            divisor /= POINT_RATIO;
        }
    }
    guide->points[guide->point_count++] = first;
}

static uint64_t failing_event(const char *path)
{
    Summary summary = summarise(path, NULL);
    const Fault *fault = summary.status ? summary_first_fault(&summary) : NULL;
    uint64_t event = fault ? fault->event : NEVER;
    summary_free(&summary);
    return event;
}

Guide guide_load(const char *path)
{
    uint64_t last_event = failing_event(path);
    TraceReader *reader = reader_open(path, false);
    Loader loader = {0};
    header_read(&loader.guide.header, reader);
    if (!loader.guide.header.arguments.count)
        reader_damaged(reader, "it names no command");
    VECTOR_PUSH(loader.threads, (GuidedThread){0});
    for (Record record; reader_totals(reader)->events < last_event &&
                        reader_next(reader, &record) && record.kind != RECORD_HANG;)
        load_record(&loader, &record);
    reader_close(reader);
    Phases phases = starts_finish(&loader.starts);
    bool has_start = phases.count && phases.starts[0] <= loader.steps_at_starts.count;
    choose_points(&loader.guide,
                  has_start ? loader.steps_at_starts.items[phases.starts[0] - 1] : 1);
    VECTOR_FREE(loader.threads);
    VECTOR_FREE(loader.steps_at_starts);
    return loader.guide;
}

void guide_choose_origin(const Guide *guide, uint64_t job, TraceHeader *header)
{
    header->seed = guide->header.seed;
    header->first_thread = guide->header.first_thread + job * IDS_PER_JOB;
    header->realtime = guide->header.realtime;
    header->monotonic = guide->header.monotonic;
}

static const Step *next_step(const Follower *follower)
{
    return &follower->guide->steps.items[follower->next];
}

int32_t follower_prepare(Follower *follower, Kernel *kernel, const Engine *engine)
{
    for (; follower->next < smaller(follower->end, follower->guide->steps.count);
         follower->next++) {
        const Step *step = next_step(follower);
        if (step->kind == RECORD_BRANCH) {
            kernel_reseed(kernel, step->pc, "guided");
            continue;
        }
        const Thread *last = engine_thread(engine, (uint64_t)follower->last_thread);
        if (step->follows_sample && last && !follower->strays)
            kernel_hasten_sample(kernel, last);
        kernel_set_clock(kernel, follower->header->monotonic + step->time, step->rate);
        if (step->follows_poll)
            kernel_poll(kernel);
        if (follower->next >= follower->taken_until[step->thread % FOLLOWED_THREADS])
            return follower->last_thread = (int32_t)(follower->header->first_thread + step->thread);
    }
    kernel_set_clock(kernel, 0, 0);
    return 0;
}

/* A thread that has strayed may be spinning, so even a system call is waited for only so long. */
Goal follower_goal(const Follower *follower, Thread *thread)
{
    const Step *step = next_step(follower);
    bool is_preemption = step->kind == RECORD_PREEMPT;
    uint64_t ticks = smaller(step->ticks, UINT32_MAX);
    return (Goal){.thread = thread,
                  .ticks =
                      thread->ticks_at_event + (is_preemption ? ticks : 2 * ticks + SPARE_TICKS),
                  .pc = is_preemption ? step->pc : 0};
}

static bool is_like(const Step *step, const Record *event)
{
    return step->kind == event->kind && step->pc == event->event.pc &&
           step->number == (uint16_t)event->event.number;
}

/* The same call after the same ticks, or 0. */
static uint64_t find_later(const Follower *follower, const Record *event)
{
    const Step *steps = follower->guide->steps.items;
    uint64_t end = smaller(follower->next + STEPS_SEARCHED, follower->guide->steps.count);
    for (uint64_t i = follower->next + 1; i < end; i++)
        if (steps[i].thread == steps[follower->next].thread && is_like(&steps[i], event) &&
            steps[i].ticks == event->event.ticks)
            return i;
    return 0;
}

void follower_note(Follower *follower, const Record *event)
{
    const Step *step = next_step(follower);
    bool is_exact = is_like(step, event) && step->ticks == event->event.ticks;
    uint64_t later = is_like(step, event) ? 0 : find_later(follower, event);
    follower->exact += is_exact;
    if (later)
        follower->taken_until[step->thread % FOLLOWED_THREADS] = later + 1;
    if (later || is_like(step, event) || event->kind == RECORD_PREEMPT ||
        ++follower->strays == MOST_STRAYS)
        follower_skip(follower);
}

void follower_skip(Follower *follower)
{
    follower->next++;
    follower->strays = 0;
}
