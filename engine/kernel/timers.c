/* Interval timers, POSIX timers and timerfds, on the program's clocks. A timer on a CPU clock is a
 * profiler's, so its signals are sampler interrupts, which the schedule may put off. */
#include "engine/kernel/handlers.h"

#include <sys/eventfd.h>
#include <sys/time.h>
#include <sys/timerfd.h>

static bool is_profiling(const Timer *timer)
{
    return timer->clock.kind == TIME_THREAD_CPU || timer->clock.kind == TIME_PROCESS_CPU;
}

static void schedule(Kernel *kernel, Timer *timer, uint64_t due, uint64_t interval)
{
    timer->due = due;
    timer->delay = due && is_profiling(timer)
                       ? kernel->hooks.delay_sampler(kernel->hooks.context, interval)
                       : 0;
}

static uint64_t time_left(const Kernel *kernel, const Timer *timer)
{
    return time_until(kernel, timer->clock, saturating_add(timer->due, timer->delay));
}

static void send_expiry(Kernel *kernel, Timer *timer, uint64_t count)
{
    VECTOR_EACH (earlier, timer->group->pending)
        if (timer->id >= 0 && earlier->info.si_code == SI_TIMER &&
            earlier->info.si_timerid == timer->id) {
            timer->overruns = (int)smaller((uint64_t)earlier->info.si_overrun + count, INT_MAX);
            earlier->info.si_overrun = timer->overruns;
            return;
        }
    PendingSignal signal = {signal_info(timer->signal, timer->id < 0 ? SI_KERNEL : SI_TIMER, 0),
                            timer->target, 0, false};
    if (timer->id >= 0) {
        signal.info.si_timerid = timer->id;
        signal.info.si_overrun = timer->overruns = (int)smaller(count - 1, INT_MAX);
        signal.info.si_value = timer->value;
    }
    if (signal.target && !task_by_id(kernel, signal.target))
        return;
    if (is_profiling(timer)) {
        const Task *last = task_by_id(kernel, kernel->last_to_run);
        signal.preferred = last && last->group == timer->group ? last->id : timer->group->id;
        journal(kernel,
                &(Record){.kind = RECORD_SAMPLE,
                          .thread = (uint64_t)(signal.target ? signal.target : signal.preferred),
                          .value = SAMPLE_TIMER});
    }
    signal_send(kernel, timer->group, signal);
}

void timers_fire(Kernel *kernel)
{
    VECTOR_EACH (timer, kernel->timers) {
        if (!timer->due || time_left(kernel, timer))
            continue;
        uint64_t late = clock_read(kernel, timer->clock) - timer->due;
        uint64_t count = timer->interval ? 1 + late / timer->interval : 1;
        schedule(kernel, timer,
                 timer->interval ? saturating_add(timer->due, count * timer->interval) : 0,
                 timer->interval);
        if (timer->special)
            eventfd_write(timer->special->fd, count);
        else if (timer->signal)
            send_expiry(kernel, timer, count);
    }
}

uint64_t timers_time_left(const Kernel *kernel, const Thread *running)
{
    uint64_t least = NEVER;
    VECTOR_EACH (timer, kernel->timers) {
        int32_t owner = !running                               ? 0
                        : timer->clock.kind == TIME_THREAD_CPU ? running->id
                                                               : running->process->id;
        if (timer->due && (!is_profiling(timer) || timer->clock.owner == owner))
            least = smaller(least, time_left(kernel, timer));
    }
    return least;
}

void kernel_hasten_sample(Kernel *kernel, const Thread *thread)
{
    uint64_t left = timers_time_left(kernel, thread);
    if (left < timers_time_left(kernel, NULL) && left < SECOND)
        emit(kernel, &(Record){.kind = RECORD_CLOCK,
                               .thread = (uint64_t)thread->id,
                               .clock = {left, kernel->engine->clock.rate}});
}

bool kernel_has_alarm(const Kernel *kernel)
{
    VECTOR_EACH (timer, kernel->timers)
        if (timer->due && timer->due != NEVER && !timer->interval && !is_profiling(timer))
            return true;
    return false;
}

void timers_remove(Kernel *kernel, const Group *group, const Special *special,
                   bool keep_interval_timers)
{
    for (size_t i = kernel->timers.count; i-- > 0;) {
        const Timer *timer = &kernel->timers.items[i];
        if (timer->group == group && timer->special == special &&
            !(keep_interval_timers && timer->id < 0))
            VECTOR_REMOVE(kernel->timers, i);
    }
}

static Timer *find_timer(const Kernel *kernel, const Group *group, const Special *special,
                         int32_t id)
{
    VECTOR_EACH (timer, kernel->timers)
        if (timer->group == group && timer->special == special && timer->id == id)
            return timer;
    return NULL;
}

/* What getitimer and its like report: an armed timer never shows zero. */
static uint64_t shown_time_left(const Kernel *kernel, const Timer *timer, uint64_t unit)
{
    return timer->due ? larger(time_until(kernel, timer->clock, timer->due), unit) : 0;
}

static void arm(Kernel *kernel, Timer *timer, uint64_t value, uint64_t interval, bool is_absolute)
{
    uint64_t now = clock_read(kernel, timer->clock);
    timer->interval = value ? interval : 0;
    timer->overruns = 0;
    uint64_t due = is_absolute || !value ? value : saturating_add(now, value);
    schedule(kernel, timer, due, due - smaller(due, now));
}

static Timer *interval_timer(Call *call, int which)
{
    static const int signals[] = {
        [ITIMER_REAL] = SIGALRM, [ITIMER_VIRTUAL] = SIGVTALRM, [ITIMER_PROF] = SIGPROF};
    Kernel *kernel = call->kernel;
    Timer *timer = find_timer(kernel, call->group, NULL, -1 - which);
    if (timer)
        return timer;
    VECTOR_PUSH(kernel->timers,
                (Timer){.group = call->group,
                        .id = -1 - which,
                        .clock = {which == ITIMER_REAL ? TIME_MONOTONIC : TIME_PROCESS_CPU,
                                  call->group->id},
                        .signal = signals[which]});
    return &VECTOR_LAST(kernel->timers);
}

long do_alarm(Call *call)
{
    Timer *timer = interval_timer(call, ITIMER_REAL);
    uint64_t left = shown_time_left(call->kernel, timer, SECOND);
    arm(call->kernel, timer, (uint32_t)call->argument[0] * SECOND, 0, false);
    return (long)((left + SECOND / 2) / SECOND);
}

long do_itimer(Call *call)
{
    if ((uint32_t)call->argument[0] > ITIMER_PROF)
        return -EINVAL;
    Timer *timer = interval_timer(call, (int)call->argument[0]);
    struct itimerval old = {to_timeval(timer->interval),
                            to_timeval(shown_time_left(call->kernel, timer, MICROSECOND))};
    if (!(call->entry.variant & SETS))
        return REPLY(call, call->argument[1], old, 0);
    struct itimerval given = {0};
    uint64_t value, interval;
    if (call->argument[1] && !READ_VALUE(call, call->argument[1], given))
        return -EFAULT;
    if (parse_time(given.it_value.tv_sec, given.it_value.tv_usec, MICROSECOND, &value) ||
        parse_time(given.it_interval.tv_sec, given.it_interval.tv_usec, MICROSECOND, &interval))
        return -EINVAL;
    arm(call->kernel, timer, value, interval, false);
    return call->argument[2] ? REPLY(call, call->argument[2], old, 0) : 0;
}

long do_timer_create(Call *call)
{
    Kernel *kernel = call->kernel;
    Timer timer = {.group = call->group};
    while (find_timer(kernel, call->group, NULL, timer.id))
        timer.id++;
    struct sigevent event = {
        .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGALRM, .sigev_value.sival_int = timer.id};
    if (call->argument[1] && !READ_VALUE(call, call->argument[1], event))
        return -EFAULT;
    timer.signal = event.sigev_notify == SIGEV_NONE ? 0 : event.sigev_signo;
    timer.value = event.sigev_value;
    timer.target = event.sigev_notify == SIGEV_THREAD_ID ? event._sigev_un._tid : 0;
    if (!clock_resolve(kernel, call->task, (int32_t)call->argument[0], &timer.clock) ||
        (event.sigev_notify != SIGEV_NONE && (timer.signal < 1 || timer.signal >= SIGNAL_LIMIT)) ||
        (event.sigev_notify == SIGEV_THREAD_ID &&
         group_containing(kernel, timer.target) != call->group))
        return -EINVAL;
    long result = REPLY(call, call->argument[2], timer.id, 0);
    if (result == 0)
        VECTOR_PUSH(kernel->timers, timer);
    return result;
}

static Timer *named_timer(const Call *call)
{
    int32_t id = (int32_t)call->argument[0];
    if (!(call->entry.variant & IS_FD))
        return id < 0 ? NULL : find_timer(call->kernel, call->group, NULL, id);
    const Special *special = descriptor_special(call->group, id, SPECIAL_TIMER);
    return special ? find_timer(call->kernel, NULL, special, 0) : NULL;
}

long do_timer_time(Call *call)
{
    timers_fire(call->kernel);
    Timer *timer = named_timer(call);
    if (!timer)
        return -EINVAL;
    struct itimerspec old = {to_timespec(timer->interval),
                             to_timespec(shown_time_left(call->kernel, timer, 1))};
    if (!(call->entry.variant & SETS))
        return REPLY(call, call->argument[1], old, 0);
    uint64_t value, interval;
    long error =
        read_timespec(call, call->argument[2] + offsetof(struct itimerspec, it_value), &value);
    if (!error)
        error = read_timespec(call, call->argument[2], &interval);
    if (error)
        return error;
    if (timer->special)
        counter_reset(timer->special);
    arm(call->kernel, timer, value, interval, call->argument[1] & TIMER_ABSTIME);
    return call->argument[3] ? REPLY(call, call->argument[3], old, 0) : 0;
}

long do_timer_getoverrun(Call *call)
{
    const Timer *timer = named_timer(call);
    return timer ? timer->overruns : -EINVAL;
}

long do_timer_delete(Call *call)
{
    const Timer *timer = named_timer(call);
    if (!timer)
        return -EINVAL;
    size_t index = (size_t)(timer - call->kernel->timers.items);
    VECTOR_REMOVE(call->kernel->timers, index);
    return 0;
}

/* An eventfd reads just as a timerfd does: a count, or a wait for one. */
long do_timerfd_create(Call *call)
{
    Timer timer = {0};
    int flags = (int)call->argument[1];
    if (!clock_resolve(call->kernel, call->task, (int32_t)call->argument[0], &timer.clock) ||
        is_profiling(&timer) || flags & ~(TFD_CLOEXEC | TFD_NONBLOCK))
        return -EINVAL;
    long fd;
    timer.special = special_counter(call, SPECIAL_TIMER, flags, &fd);
    if (timer.special)
        VECTOR_PUSH(call->kernel->timers, timer);
    return fd;
}
