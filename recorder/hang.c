/* Follows each thread's waits, to tell progress from going round in circles. */
#include "recorder/hang.h"

/* HotSpot waits three years when it means for ever. */
#define AS_GOOD_AS_FOREVER ((uint64_t)365 * 24 * 3600 * SECOND)
#define DUMP_TIME (2 * SECOND)

enum {
    KNOWN_WAITS = 16,
    BUSY_TICKS = 2000000, /* more than a timer's thread does when it finds nothing to do */
    DUMP_TICKS = 400000000
};

typedef struct {
    uint64_t id;
    uint64_t known_waits[KNOWN_WAITS]; /* each by its stack pointer, which tells callers apart */
    size_t wait_count;
    Record wait; /* of no kind while it is not waiting */
    uint64_t waiting_since;
    uint64_t woken_by;
    uint64_t timeouts;
    uint64_t timeouts_since; /* the progress after which they were counted */
} WatchedThread;

struct HangWatch {
    const Engine *engine;
    const HangLimits *limits;
    HangLimits used;
    VECTOR(WatchedThread) threads; /* sorted by id */
    uint64_t progress_count;
    uint64_t progress_at;
    uint64_t wakeups; /* since then */
    uint64_t busy_ticks;
    uint64_t work;
    Spins spins;
    uint64_t spinning; /* work, less a multiple of what was not spinning */
    bool hung;
    uint64_t hung_at;
    uint64_t hung_at_work;
};

HangWatch *hang_watch_create(const Engine *engine, const HangLimits *limits)
{
    HangWatch *watch = allocate_zeroed(sizeof *watch);
    *watch = (HangWatch){.engine = engine, .limits = limits, .progress_at = engine_now(engine)};
    return watch;
}

uint64_t hang_work_done(const HangWatch *watch)
{
    return watch->work;
}

static size_t thread_index(const HangWatch *watch, uint64_t id)
{
    size_t index;
    VECTOR_SEARCH(index, watch->threads, thread, thread->id < id);
    return index;
}

static WatchedThread *watched(HangWatch *watch, uint64_t id)
{
    size_t index = thread_index(watch, id);
    if (index == watch->threads.count || watch->threads.items[index].id != id)
        VECTOR_INSERT(watch->threads, index, (WatchedThread){.id = id});
    WatchedThread *thread = &watch->threads.items[index];
    if (thread->timeouts_since != watch->progress_count)
        thread->timeouts = 0;
    thread->timeouts_since = watch->progress_count;
    return thread;
}

static void note_progress(HangWatch *watch)
{
    watch->progress_count++;
    watch->progress_at = engine_now(watch->engine);
    watch->wakeups = watch->busy_ticks = 0;
}

/* Returns whether the thread has not waited here before. */
static bool note_wait(HangWatch *watch, const Thread *thread, const Record *record)
{
    WatchedThread *entry = watched(watch, record->thread);
    entry->wait = *record;
    if (!entry->timeouts)
        entry->waiting_since = engine_now(watch->engine);
    uint64_t place = arch_stack_pointer(&thread->registers);
    for (size_t i = 0; i < KNOWN_WAITS; i++)
        if (entry->known_waits[i] == place)
            return false;
    entry->known_waits[entry->wait_count++ % KNOWN_WAITS] = place;
    return true;
}

/* Returns whether something has come in, rather than time having passed. */
static bool note_wake(HangWatch *watch, const Thread *thread, const Record *record)
{
    WatchedThread *entry = watched(watch, record->thread);
    bool has_input = entry->wait.wait.kind == WAIT_DESCRIPTOR && !record->wake.timed_out;
    entry->wait.wait.kind = WAIT_NONE;
    entry->woken_by = record->wake.by ? record->wake.by : entry->woken_by;
    entry->timeouts += record->wake.timed_out;
    if (thread->role == ROLE_NONE) {
        watch->spinning = 0;
        watch->wakeups += record->wake.timed_out;
        watch->used.wakeups = larger(watch->used.wakeups, watch->wakeups);
        watch->used.repeats = larger(watch->used.repeats, entry->timeouts);
    }
    return has_input;
}

/* A spin comes to a new state now and then: when its code is compiled, or a slot is taken. */
static void note_spinning(HangWatch *watch, const Record *event)
{
    enum { NEW_STATE_WEIGHT = 8 };
    if (spins_repeat(&watch->spins, event))
        watch->spinning += work_of(event);
    else
        watch->spinning -= smaller(watch->spinning, work_of(event) * NEW_STATE_WEIGHT);
}

void hang_observe(HangWatch *watch, const Record *record, const Thread *thread)
{
    bool is_programs = thread && thread->role == ROLE_NONE;
    bool moves_on = record->kind == RECORD_CLONE || record->kind == RECORD_EXEC;
    if (record_is_event(record->kind)) {
        watch->work += work_of(record);
        if (is_programs)
            note_spinning(watch, record);
        watch->busy_ticks += is_programs ? record->event.ticks : 0;
        moves_on = watch->busy_ticks > BUSY_TICKS;
    } else if (record->kind == RECORD_WAIT && thread) {
        moves_on = note_wait(watch, thread, record);
    } else if (record->kind == RECORD_WAKE && thread) {
        moves_on = note_wake(watch, thread, record);
    } else if (record->kind == RECORD_THREAD_EXIT || record->kind == RECORD_PROCESS_EXIT) {
        watched(watch, record->thread);
        size_t index = thread_index(watch, record->thread);
        VECTOR_REMOVE(watch->threads, index);
    }
    if (moves_on && is_programs)
        note_progress(watch);
}

bool hang_is_suspected(const HangWatch *watch)
{
    return watch->hung || watch->work > watch->limits->work / 2 + watch->limits->head_start / 2 ||
           watch->spinning > watch->limits->spinning / 2;
}

/* HANG_KINDS while some thread still has a deadline to look forward to. */
static HangKind kind_of_stall(HangWatch *watch)
{
    HangKind kind = HANG_DEADLOCK;
    VECTOR_EACH (thread, watch->engine->threads) {
        const WatchedThread *entry = watched(watch, (uint64_t)(*thread)->id);
        uint64_t timeout = entry->wait.wait.timeout;
        if ((*thread)->role != ROLE_NONE || !timeout || timeout >= AS_GOOD_AS_FOREVER)
            continue;
        if (entry->timeouts < watch->limits->repeats)
            return HANG_KINDS;
        kind = HANG_STALL;
    }
    return kind;
}

static bool awaits_deadline(const HangWatch *watch, const Kernel *kernel)
{
    VECTOR_EACH (entry, watch->threads) {
        const Thread *thread = engine_thread(watch->engine, entry->id);
        uint64_t timeout = entry->wait.wait.kind ? entry->wait.wait.timeout : 0;
        if (thread && thread->role == ROLE_NONE && timeout && timeout < AS_GOOD_AS_FOREVER)
            return true;
    }
    return kernel_has_alarm(kernel);
}

static void signal_processes(const HangWatch *watch, Kernel *kernel, int number, bool only_jvms)
{
    VECTOR(int32_t) ids = {0}; /* the signal may end them */
    VECTOR_EACH (process, watch->engine->processes) {
        bool is_jvm = false;
        VECTOR_EACH (thread, watch->engine->threads)
            is_jvm |= (*thread)->process == *process && (*thread)->role != ROLE_NONE;
        if (is_jvm || !only_jvms)
            VECTOR_PUSH(ids, (*process)->id);
    }
    VECTOR_EACH (id, ids)
        kernel_signal(kernel, *id, number);
    VECTOR_FREE(ids);
}

static void declare(HangWatch *watch, Kernel *kernel, HangKind kind)
{
    uint64_t now = engine_now(watch->engine);
    watch->hung = true;
    watch->hung_at = now;
    watch->hung_at_work = watch->work;
    journal(kernel, &(Record){.kind = RECORD_HANG, .hang = {kind, now - watch->progress_at}});
    VECTOR_EACH (thread, watch->engine->threads) {
        const WatchedThread *entry = watched(watch, (uint64_t)(*thread)->id);
        uint64_t wait = entry->wait.wait.kind;
        journal(kernel, &(Record){.kind = RECORD_STUCK,
                                  .thread = entry->id,
                                  .stuck = {wait, wait ? entry->wait.wait.object : 0,
                                            wait ? now - entry->waiting_since : 0, entry->woken_by,
                                            entry->timeouts, (*thread)->role != ROLE_NONE}});
    }
    if (!watch->limits->skips_dump)
        signal_processes(watch, kernel, SIGQUIT, true);
}

uint64_t hang_review(HangWatch *watch, Kernel *kernel, bool idle)
{
    uint64_t now = engine_now(watch->engine);
    if (watch->hung) {
        if (!watch->limits->skips_dump && now - watch->hung_at < DUMP_TIME &&
            watch->work - watch->hung_at_work < DUMP_TICKS)
            return watch->hung_at + DUMP_TIME - now;
        signal_processes(watch, kernel, SIGKILL, false);
        return 0;
    }
    if (watch->work > watch->limits->work ||
        (watch->spinning > watch->limits->spinning && !awaits_deadline(watch, kernel)))
        declare(watch, kernel, HANG_LIVELOCK);
    if (!idle || watch->hung)
        return 0;
    watch->busy_ticks = 0;
    uint64_t quiet = now - watch->progress_at;
    watch->used.time = larger(watch->used.time, quiet);
    if (quiet < watch->limits->time && watch->wakeups < watch->limits->wakeups)
        return watch->limits->time - quiet;
    HangKind kind = kernel_has_alarm(kernel) ? HANG_KINDS : kind_of_stall(watch);
    if (kind == HANG_KINDS)
        return NEVER;
    declare(watch, kernel, kind);
    return 0;
}

bool hang_watch_finish(HangWatch *watch, HangLimits *used)
{
    bool hung = watch->hung;
    *used = watch->used;
    used->work = watch->work;
    VECTOR_FREE(watch->threads);
    free(watch);
    return hung;
}
