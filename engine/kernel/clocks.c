/* The program's clocks, all functions of ticks and recorded adjustments, and the calls that read
 * them or sleep. */
#include "engine/kernel/handlers.h"

#include <sys/resource.h>
#include <sys/times.h>
#include <unistd.h>

/* In nanoseconds a tick: see docs/performance.md for what JVMs measure. */
#define VIRTUAL_RATE ((uint64_t)4 << RATE_SHIFT)
#define SLOWEST_RATE ((uint64_t)1 << (RATE_SHIFT - 3))
#define WALL_TOLERANCE (500 * MICROSECOND)

#define VIRTUAL_EPOCH (1767225600 * SECOND) /* 2026-01-01 00:00 UTC */
#define VIRTUAL_UPTIME (1000 * SECOND)

void kernel_choose_origin(TraceHeader *header)
{
    enum { SEVEN_DIGIT_ROOM = 5000000 }; /* so that ids are of one length, whatever the seed */
    uint64_t random = header->seed;
    header->first_thread = KERNEL_PID_LIMIT + 2 + random_below(&random, SEVEN_DIGIT_ROOM);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    header->realtime = header->virtual_clock
                           ? VIRTUAL_EPOCH
                           : (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
    /* Programs seed generators and name files from this clock, so it must differ by seed too. */
    header->monotonic =
        header->virtual_clock ? VIRTUAL_UPTIME + random_below(&random, SECOND) : wall_now();
}

static void adjust(Kernel *kernel, int32_t thread, uint64_t advance, uint64_t rate)
{
    emit(kernel,
         &(Record){.kind = RECORD_CLOCK, .thread = (uint64_t)thread, .clock = {advance, rate}});
}

void clock_start(Kernel *kernel)
{
    adjust(kernel, 0, 0, VIRTUAL_RATE);
}

void clock_advance(Kernel *kernel, uint64_t nanoseconds)
{
    if (nanoseconds)
        adjust(kernel, 0, nanoseconds, kernel->engine->clock.rate);
}

void kernel_set_clock(Kernel *kernel, uint64_t time, uint64_t rate)
{
    uint64_t advance = time - smaller(time, engine_now(kernel->engine));
    rate = rate ? rate : VIRTUAL_RATE;
    if (advance || rate != kernel->engine->clock.rate)
        adjust(kernel, 0, advance, rate);
}

/* Time can jump ahead but not back, so the rate errs on the slow side: it drops fast and rises
 * slowly. */
void clock_follow_wall(Kernel *kernel, int32_t thread)
{
    if (kernel->virtual_clock)
        return;
    uint64_t wall = wall_now();
    uint64_t now = engine_now(kernel->engine);
    uint64_t rate = kernel->engine->clock.rate;
    if (wall > now + WALL_TOLERANCE)
        adjust(kernel, thread, wall - now, smaller(rate + rate / 8, VIRTUAL_RATE));
    else if (now > wall + WALL_TOLERANCE && rate > SLOWEST_RATE)
        adjust(kernel, thread, 0, larger(rate / 2, SLOWEST_RATE));
}

/* A negative id is a CPU clock: the owner's id inverted, a bit for threads, and two of kind. */
bool clock_resolve(const Kernel *kernel, const Task *task, int32_t id, Clock *clock)
{
    static const TimeKind fixed[] = {[CLOCK_REALTIME] = TIME_REAL,
                                     [CLOCK_REALTIME_COARSE] = TIME_REAL,
                                     [CLOCK_REALTIME_ALARM] = TIME_REAL,
                                     [CLOCK_TAI] = TIME_REAL,
                                     [CLOCK_PROCESS_CPUTIME_ID] = TIME_PROCESS_CPU,
                                     [CLOCK_THREAD_CPUTIME_ID] = TIME_THREAD_CPU};
    if (id >= (int32_t)COUNT_OF(fixed) || id == CLOCK_TAI - 1 || (id < 0 && (id & 3) == 3))
        return false;
    clock->kind = id >= 0 ? fixed[id] : id & 4 ? TIME_THREAD_CPU : TIME_PROCESS_CPU;
    clock->owner = id < 0 ? ~(id >> 3) : 0;
    if (!clock->owner)
        clock->owner = clock->kind == TIME_THREAD_CPU ? task->id : task->group->id;
    if (clock->kind != TIME_THREAD_CPU)
        return group_by_id(kernel, clock->owner) != NULL;
    const Task *owner = task_by_id(kernel, clock->owner);
    return owner && owner->group == task->group;
}

uint64_t group_cpu_time(const Group *group)
{
    return group->process ? group->process->cpu_time : group->cpu_time;
}

uint64_t clock_read(const Kernel *kernel, Clock clock)
{
    if (clock.kind == TIME_THREAD_CPU) {
        const Task *task = task_by_id(kernel, clock.owner);
        return task ? task->thread->cpu_time : 0;
    }
    if (clock.kind == TIME_PROCESS_CPU) {
        const Group *group = group_by_id(kernel, clock.owner);
        return group ? group_cpu_time(group) : 0;
    }
    return engine_now(kernel->engine) +
           (clock.kind == TIME_REAL ? kernel->engine->realtime_offset : 0);
}

uint64_t time_until(const Kernel *kernel, Clock clock, uint64_t time)
{
    return time == NEVER ? NEVER : time - smaller(time, clock_read(kernel, clock));
}

long parse_time(int64_t seconds, int64_t fraction, uint64_t unit, uint64_t *nanoseconds)
{
    if (seconds < 0 || fraction < 0 || (uint64_t)fraction >= SECOND / unit)
        return -EINVAL;
    bool is_remote = (uint64_t)seconds >= INT64_MAX / SECOND; /* the kernel's limit: 292 years */
    *nanoseconds = is_remote ? NEVER : (uint64_t)seconds * SECOND + (uint64_t)fraction * unit;
    return 0;
}

long read_timespec(const Call *call, uint64_t address, uint64_t *nanoseconds)
{
    struct timespec time;
    return READ_VALUE(call, address, time) ? parse_time(time.tv_sec, time.tv_nsec, 1, nanoseconds)
                                           : -EFAULT;
}

struct timespec to_timespec(uint64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / SECOND), (long)(nanoseconds % SECOND)};
}

struct timeval to_timeval(uint64_t nanoseconds)
{
    return (struct timeval){(time_t)(nanoseconds / SECOND),
                            (long)(nanoseconds % SECOND / MICROSECOND)};
}

uint64_t call_deadline(Call *call, uint64_t timeout)
{
    if (!call->progress->deadline)
        call->progress->deadline = saturating_add(engine_now(call->kernel->engine), timeout);
    return call->progress->deadline;
}

uint64_t call_time_left(const Call *call)
{
    return time_until(call->kernel, (Clock){TIME_MONOTONIC, 0}, call->progress->deadline);
}

long do_clock_gettime(Call *call)
{
    Clock clock;
    if (!clock_resolve(call->kernel, call->task, (int32_t)call->argument[0], &clock))
        return -EINVAL;
    struct timespec time = to_timespec(clock_read(call->kernel, clock));
    return REPLY(call, call->argument[1], time, 0);
}

long do_clock_getres(Call *call)
{
    Clock clock;
    const struct timespec resolution = {0, 1};
    if (!clock_resolve(call->kernel, call->task, (int32_t)call->argument[0], &clock))
        return -EINVAL;
    return call->argument[1] ? REPLY(call, call->argument[1], resolution, 0) : 0;
}

static long sleep_for(Call *call, const Clock *until, uint64_t request, uint64_t remainder)
{
    /* The kernel's default timer slack. A sleep of no time must still let the clock move on. */
    const uint64_t shortest = 50 * MICROSECOND;
    uint64_t time;
    if (call->progress->timed_out)
        return 0;
    long result = read_timespec(call, request, &time);
    if (result < 0)
        return result;
    time = until ? time_until(call->kernel, *until, time) : time;
    result = call_block(call, (Wait){WAIT_SLEEP, 0, call_deadline(call, larger(time, shortest)),
                                     RESTART_NEVER, false});
    struct timespec left = to_timespec(call_time_left(call));
    return result == -EINTR && remainder && !until ? REPLY(call, remainder, left, result) : result;
}

long do_nanosleep(Call *call)
{
    return sleep_for(call, NULL, call->argument[0], call->argument[1]);
}

long do_clock_nanosleep(Call *call)
{
    Clock clock;
    if (!clock_resolve(call->kernel, call->task, (int32_t)call->argument[0], &clock) ||
        clock.kind == TIME_THREAD_CPU)
        return -EINVAL;
    if (clock.kind == TIME_PROCESS_CPU)
        return call_unsupported(call, "on clock", call->argument[0], -EOPNOTSUPP);
    return sleep_for(call, call->argument[1] & TIMER_ABSTIME ? &clock : NULL, call->argument[2],
                     call->argument[3]);
}

clock_t to_clock_ticks(uint64_t nanoseconds)
{
    return (clock_t)(nanoseconds / (SECOND / (uint64_t)sysconf(_SC_CLK_TCK)));
}

long do_times(Call *call)
{
    struct tms used = {.tms_utime = to_clock_ticks(group_cpu_time(call->group)),
                       .tms_cutime = to_clock_ticks(call->group->children_cpu_time)};
    long now = to_clock_ticks(engine_now(call->kernel->engine));
    return call->argument[0] ? REPLY(call, call->argument[0], used, now) : now;
}

long reply_usage(const Call *call, uint64_t address, uint64_t cpu_time, long result)
{
    struct rusage usage = {.ru_utime = to_timeval(cpu_time)};
    return REPLY(call, address, usage, result);
}

long do_getrusage(Call *call)
{
    int who = (int)call->argument[0];
    if (who != RUSAGE_SELF && who != RUSAGE_CHILDREN && who != RUSAGE_THREAD)
        return -EINVAL;
    uint64_t used =
        who == RUSAGE_THREAD ? call->task->thread->cpu_time : group_cpu_time(call->group);
    return reply_usage(call, call->argument[1],
                       who == RUSAGE_CHILDREN ? call->group->children_cpu_time : used, 0);
}
