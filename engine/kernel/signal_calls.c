/* The system calls that change, send and wait for signals. */
#include "engine/kernel/handlers.h"

#include <unistd.h>

enum { MAX_PENDING_SIGNALS = 1 << 16 };

long do_sigaction(Call *call)
{
    int number = (int)call->argument[0];
    bool changes = call->argument[1] != 0;
    if (number < 1 || number >= SIGNAL_LIMIT || call->argument[3] != sizeof(uint64_t) ||
        (changes && (number == SIGKILL || number == SIGSTOP)))
        return -EINVAL;
    SignalAction old = call->group->actions[number];
    SignalAction action = old;
    if (changes && !READ_VALUE(call, call->argument[1], action))
        return -EFAULT;
    action.flags = (uint32_t)action.flags;
    action.mask &= ~(signal_bit(SIGKILL) | signal_bit(SIGSTOP));
    call->group->actions[number] = action;
    if (changes && signal_is_ignored(call->group, number))
        signals_discard(call->group, signal_bit(number));
    return call->argument[2] ? REPLY(call, call->argument[2], old, 0) : 0;
}

long do_sigprocmask(Call *call)
{
    uint64_t old = call->task->mask;
    uint64_t given;
    uint32_t how = (uint32_t)call->argument[0];
    if (call->argument[3] != sizeof given)
        return -EINVAL;
    if (call->argument[1]) {
        if (!READ_VALUE(call, call->argument[1], given))
            return -EFAULT;
        const uint64_t masks[] = {
            [SIG_BLOCK] = old | given, [SIG_UNBLOCK] = old & ~given, [SIG_SETMASK] = given};
        if (how >= COUNT_OF(masks))
            return -EINVAL;
        task_set_mask(call->kernel, call->task, masks[how]);
    }
    return call->argument[2] ? REPLY(call, call->argument[2], old, 0) : 0;
}

long do_sigpending(Call *call)
{
    uint64_t pending =
        signals_pending(call->group, 0) | signals_pending(call->group, call->task->id);
    pending &= call->task->mask;
    if (call->argument[1] > sizeof pending)
        return -EINVAL;
    return call_reply(call, call->argument[0], &pending, call->argument[1], 0);
}

static long set_alternate_stack(Task *task, stack_t stack)
{
    int mode = stack.ss_flags & INT32_MAX;
    if (task_alternate_stack(task).ss_flags & SS_ONSTACK)
        return -EPERM;
    if (mode != 0 && mode != SS_DISABLE && mode != SS_ONSTACK)
        return -EINVAL;
    if (mode != SS_DISABLE && stack.ss_size < ARCH_MIN_SIGNAL_STACK)
        return -ENOMEM;
    stack.ss_flags -= mode;
    task->alternate_stack = mode == SS_DISABLE ? (stack_t){0} : stack;
    return 0;
}

long do_sigaltstack(Call *call)
{
    stack_t current = task_alternate_stack(call->task);
    stack_t old;
    memset(&old, 0, sizeof old); /* its padding reaches the program */
    old.ss_sp = current.ss_sp;
    old.ss_flags = current.ss_flags;
    old.ss_size = current.ss_size;
    stack_t given;
    long result = 0;
    if (call->argument[0])
        result = READ_VALUE(call, call->argument[0], given) ? set_alternate_stack(call->task, given)
                                                            : -EFAULT;
    return result == 0 && call->argument[1] ? REPLY(call, call->argument[1], old, 0) : result;
}

long do_sigreturn(Call *call)
{
    SignalEntry entry;
    Task *task = call->task;
    if (!engine_peek_sigreturn(call->kernel->engine, task->thread, &entry)) {
        siginfo_t info = signal_info(SIGSEGV, SI_KERNEL, 0);
        signal_force(call->kernel, task, &info, ACCESS_READ);
        return CALL_NO_RESULT;
    }
    emit(call->kernel, &(Record){.kind = RECORD_SIGRETURN, .thread = (uint64_t)task->id});
    task_set_mask(call->kernel, task, entry.mask);
    set_alternate_stack(task, entry.alternate_stack);
    return CALL_NO_RESULT;
}

long call_swap_mask(Call *call, uint64_t address, uint64_t size)
{
    uint64_t mask;
    if (!address || call->progress->resumed)
        return 0;
    if (size != sizeof mask)
        return -EINVAL;
    if (!READ_VALUE(call, address, mask))
        return -EFAULT;
    call->task->mask_to_restore = call->task->mask;
    call->task->restores_mask = true;
    task_set_mask(call->kernel, call->task, mask);
    return 0;
}

long do_pause(Call *call)
{
    return call_block(call, (Wait){.kind = WAIT_SIGNAL, .restart = RESTART_NEVER});
}

long do_sigsuspend(Call *call)
{
    long error =
        call->argument[0] ? call_swap_mask(call, call->argument[0], call->argument[1]) : -EFAULT;
    return error ? error : do_pause(call);
}

long do_sigtimedwait(Call *call)
{
    uint64_t wanted;
    uint64_t timeout = NEVER;
    if (call->argument[3] != sizeof wanted)
        return -EINVAL;
    if (!READ_VALUE(call, call->argument[0], wanted))
        return -EFAULT;
    long error = call->argument[2] ? read_timespec(call, call->argument[2], &timeout) : 0;
    if (error)
        return error;
    wanted &= ~(signal_bit(SIGKILL) | signal_bit(SIGSTOP));
    siginfo_t info;
    if (signal_take(call->task, wanted, &info))
        return call->argument[1] ? REPLY(call, call->argument[1], info, info.si_signo)
                                 : info.si_signo;
    if (!timeout || call->progress->timed_out)
        return -EAGAIN;
    return call_block(
        call, (Wait){WAIT_SIGNAL, wanted, call_deadline(call, timeout), RESTART_NEVER, false});
}

static long send_to(Call *call, Group *group, const PendingSignal *signal)
{
    if (group->pending.count >= MAX_PENDING_SIGNALS && signal->info.si_signo >= SIGRTMIN)
        return -EAGAIN;
    if (signal->info.si_signo)
        signal_send(call->kernel, group, *signal);
    return 0;
}

/* `id` is 0 for the caller's process group, -1 for everyone, or a process group negated. */
static long send_to_many(Call *call, int32_t id, const PendingSignal *signal)
{
    Kernel *kernel = call->kernel;
    pid_t leader = id == 0 ? getpgid(call->group->real) : real_pid(kernel, -id);
    long result = -ESRCH;
    VECTOR_EACH (group, kernel->groups)
        if (id == -1 ? *group != call->group : getpgid((*group)->real) == leader)
            result = send_to(call, *group, signal);
    if (id == -1 || leader <= 1 || virtual_pid(kernel, leader) >= kernel->first_id)
        return result;
    /* It has members outside, and Reprise may be one. What comes back to us is dropped. */
    writer_flush(kernel->trace);
    writer_drain(kernel->trace);
    return kill(-leader, signal->info.si_signo) < 0 ? -errno : 0;
}

/* HotSpot's sampler stops a thread with SIGUSR2; other profilers send SIGPROF. */
static void note_sampling(Call *call, const Task *target, int number)
{
    if (target->group != call->group || target == call->task ||
        (number != SIGUSR2 && number != SIGPROF))
        return;
    call->task->is_sampler = true;
    journal(
        call->kernel,
        &(Record){.kind = RECORD_SAMPLE, .thread = (uint64_t)target->id, .value = SAMPLE_SUSPEND});
}

long do_kill(Call *call)
{
    int form = call->entry.variant & ~WITH_INFO;
    const uint64_t *argument = call->argument + (form == TO_THREAD_OF);
    bool to_thread = form == TO_THREAD || form == TO_THREAD_OF;
    int32_t id = (int32_t)argument[0];
    int number = (int)argument[1];
    if (number < 0 || number >= SIGNAL_LIMIT || id == INT32_MIN || (to_thread && id <= 0))
        return -EINVAL;
    PendingSignal signal = {
        .info = signal_info(number, to_thread ? SI_TKILL : SI_USER, call->group->id)};
    if (call->entry.variant & WITH_INFO && (form != TO_PIDFD || argument[2]) &&
        !READ_VALUE(call, argument[2], signal.info))
        return -EFAULT;
    signal.info.si_signo = number;

    if (form == TO_PIDFD) {
        const Special *process = descriptor_special(call->group, id, SPECIAL_PROCESS);
        if (!process)
            return pass(call);
        id = (int32_t)process->value;
    }
    if (id <= 0)
        return call->entry.variant & WITH_INFO ? -ESRCH : send_to_many(call, id, &signal);
    Group *group = group_containing(call->kernel, id);
    if (!group)
        return pass(call);
    if (to_thread) {
        const Task *task = task_by_id(call->kernel, id);
        if (!task || (form == TO_THREAD_OF && (int32_t)call->argument[0] != group->id))
            return -ESRCH;
        signal.target = id;
        note_sampling(call, task, number);
    }
    return send_to(call, group, &signal);
}
