/* Sending and delivering signals. Between runs every thread stands at an exact position, so a
 * signal is delivered as soon as it can be: its frame is built at once, wherever the thread is. */
#include "engine/kernel/call.h"
#include "engine/memory/watch.h"

#include <sys/wait.h>
#include <unistd.h>

#define BIT(name) ((uint64_t)1 << (SIG##name - 1))
#define STOPPING (BIT(STOP) | BIT(TSTP) | BIT(TTIN) | BIT(TTOU))
#define HARMLESS (BIT(CHLD) | BIT(CONT) | BIT(URG) | BIT(WINCH))
#define DUMPING                                                                                   \
    (BIT(QUIT) | BIT(ILL) | BIT(TRAP) | BIT(ABRT) | BIT(BUS) | BIT(FPE) | BIT(SEGV) | BIT(XCPU) | \
     BIT(XFSZ) | BIT(SYS))

enum { FIRST_QUEUED_SIGNAL = 32, STATUS_CONTINUED = 0xffff, HAS_RESTORER = 0x4000000 };
#define ALTERNATE_STACK_AUTODISARM (1U << 31)

siginfo_t signal_info(int number, int code, int32_t sender)
{
    siginfo_t info;
    memset(&info, 0, sizeof info);
    info.si_signo = number;
    info.si_code = code;
    info.si_pid = sender;
    info.si_uid = sender ? getuid() : 0;
    return info;
}

bool signal_dumps_core(int number)
{
    return signal_bit(number) & DUMPING;
}

bool signal_is_ignored(const Group *group, int number)
{
    uint64_t handler = group->actions[number].handler;
    return handler == (uint64_t)SIG_IGN ||
           (handler == (uint64_t)SIG_DFL && signal_bit(number) & HARMLESS);
}

void signals_discard(Group *group, uint64_t which)
{
    for (size_t i = group->pending.count; i-- > 0;)
        if (signal_bit(group->pending.items[i].info.si_signo) & which)
            VECTOR_REMOVE(group->pending, i);
}

uint64_t signals_pending(const Group *group, int32_t task)
{
    uint64_t pending = 0;
    VECTOR_EACH (signal, group->pending)
        if (task < 0 || signal->target == task)
            pending |= signal_bit(signal->info.si_signo);
    return pending;
}

static void set_stopped(Kernel *kernel, Group *group, bool stopped, int status)
{
    group->stopped = stopped;
    group->status = status;
    group->has_news = true;
    notify_parent(kernel, group);
    for (size_t i = 0; !stopped && i < group->tasks.count; i++)
        task_make_ready(kernel, group->tasks.items[i], false);
}

void signal_send(Kernel *kernel, Group *group, PendingSignal signal)
{
    int number = signal.info.si_signo;
    if (!group->process)
        return;
    if (signal_bit(number) & STOPPING)
        signals_discard(group, BIT(CONT));
    if (number == SIGCONT)
        signals_discard(group, STOPPING);
    if (number == SIGCONT && group->stopped)
        set_stopped(kernel, group, false, STATUS_CONTINUED);
    attend_to(kernel, group);
    if (number < FIRST_QUEUED_SIGNAL && signals_pending(group, signal.target) & signal_bit(number))
        return;
    /* In order of delivery: lowest number first, and then first come. */
    size_t index;
    VECTOR_SEARCH(index, group->pending, other, other->info.si_signo <= number);
    VECTOR_INSERT(group->pending, index, signal);
}

bool signal_take(Task *task, uint64_t wanted, siginfo_t *info)
{
    Group *group = task->group;
    for (size_t i = 0; i < group->pending.count; i++) {
        const PendingSignal *signal = &group->pending.items[i];
        if (signal_bit(signal->info.si_signo) & wanted &&
            (!signal->target || signal->target == task->id)) {
            *info = signal->info;
            VECTOR_REMOVE(group->pending, i);
            signal_fds_update(group);
            return true;
        }
    }
    return false;
}

void task_set_mask(Kernel *kernel, Task *task, uint64_t mask)
{
    task->mask = mask & ~(BIT(KILL) | BIT(STOP));
    if (task->group->pending.count)
        attend_to(kernel, task->group);
}

/* As sigaltstack reports it. */
stack_t task_alternate_stack(const Task *task)
{
    stack_t stack = task->alternate_stack;
    uint64_t depth = arch_stack_pointer(&task->thread->registers) - (uint64_t)stack.ss_sp;
    if (!stack.ss_size)
        stack.ss_flags |= SS_DISABLE;
    else if (depth > 0 && depth <= stack.ss_size &&
             !((unsigned)stack.ss_flags & ALTERNATE_STACK_AUTODISARM))
        stack.ss_flags |= SS_ONSTACK;
    return stack;
}

static void end_by_signal(Kernel *kernel, Task *task, const siginfo_t *info)
{
    Group *group = task->group;
    Process *process = group->process;
    int status = info->si_signo;
    stacks_at_exit(kernel, task, status);
    /* Before Linux 5.16 a dump kills all that share the memory, so a vfork child makes none. */
    if (signal_dumps_core(info->si_signo) && !group->not_dumpable &&
        process->space->tracees.count == 1) {
        VECTOR(const Registers *) threads = {0};
        VECTOR_PUSH(threads, &task->thread->registers);
        VECTOR_EACH (other, group->tasks)
            if (*other != task)
                VECTOR_PUSH(threads, &(*other)->thread->registers);
        futex_release_group(kernel, group);
        watch_release(process->space, (Range){0, ARCH_USER_LIMIT});
        tracee_dump_core(&process->tracee, info, threads.items, threads.count);
        VECTOR_FREE(threads);
        status |= process->tracee.status & WCOREFLAG;
    }
    group_exit(kernel, group, status);
}

static bool run_handler(Kernel *kernel, Task *task, const SignalEntry *entry)
{
    int number = entry->info.si_signo;
    SignalAction *action = &task->group->actions[number];
    stack_t alternate = task_alternate_stack(task);
    bool switches = action->flags & SA_ONSTACK && !(alternate.ss_flags & (SS_DISABLE | SS_ONSTACK));
    uint64_t stack = switches ? (uint64_t)alternate.ss_sp + alternate.ss_size
                              : arch_stack_pointer(&task->thread->registers) - ARCH_RED_ZONE;
    uint64_t restorer = action->flags & HAS_RESTORER ? action->restorer : SIGNAL_RETURN_ADDRESS;
    Record record = {.kind = RECORD_SIGNAL,
                     .thread = (uint64_t)task->id,
                     .signal = {(uint64_t)number, action->handler, restorer, stack,
                                task->restores_mask ? task->mask_to_restore : task->mask,
                                (uint64_t)alternate.ss_sp, alternate.ss_size,
                                (uint32_t)(alternate.ss_flags & ~SS_ONSTACK), entry->trap,
                                entry->trap_error},
                     .data = &entry->info,
                     .size = sizeof entry->info};
    if (emit(kernel, &record) < 0)
        return false;
    task->restores_mask = false;
    task_set_mask(kernel, task,
                  task->mask | action->mask |
                      (action->flags & SA_NODEFER ? 0 : signal_bit(number)));
    if ((unsigned)alternate.ss_flags & ALTERNATE_STACK_AUTODISARM)
        task->alternate_stack = (stack_t){0};
    if (action->flags & SA_RESETHAND)
        action->handler = (uint64_t)SIG_DFL;
    return true;
}

static bool has_handler(const Group *group, int number)
{
    uint64_t handler = group->actions[number].handler;
    return handler != (uint64_t)SIG_DFL && handler != (uint64_t)SIG_IGN;
}

/* Returns false if the group has died. */
static bool handle(Kernel *kernel, Task *task, SignalEntry *entry)
{
    int number = entry->info.si_signo;
    if (has_handler(task->group, number) && !(task->mask & signal_bit(number))) {
        if (run_handler(kernel, task, entry))
            return true;
        *entry = (SignalEntry){.info = signal_info(SIGSEGV, SI_KERNEL, 0)}; /* no room for it */
        if (number != SIGSEGV)
            return handle(kernel, task, entry);
    }
    end_by_signal(kernel, task, &entry->info);
    return false;
}

void signal_force(Kernel *kernel, Task *task, const siginfo_t *info, Access access)
{
    SignalEntry entry = {.info = *info};
    arch_describe_trap(&entry, access);
    if (!task_is_faulting(task))
        task->fault_depth = task->thread->handler_depth + 1;
    handle(kernel, task, &entry);
}

static bool awaits(const Task *task, int number)
{
    return task->wait.kind == WAIT_SIGNAL && task->wait.object & signal_bit(number);
}

static bool can_take(const Task *task, int number)
{
    bool held = task->wait.restart == UNINTERRUPTIBLE && has_handler(task->group, number);
    return awaits(task, number) || (!(task->mask & signal_bit(number)) && !held);
}

/* As in Linux: the thread that used the time, for a CPU timer; else the first that will have it. */
static Task *recipient(const Kernel *kernel, const Group *group, const PendingSignal *signal)
{
    int number = signal->info.si_signo;
    if (group->stopped && number != SIGKILL)
        return NULL;
    Task *task = task_by_id(kernel, signal->target ? signal->target : signal->preferred);
    if (task && can_take(task, number))
        return task;
    for (size_t i = 0; !signal->target && i < group->tasks.count; i++)
        if (can_take(group->tasks.items[i], number))
            return group->tasks.items[i];
    return NULL;
}

/* Editors and pagers catch Ctrl-Z, tidy the terminal, and then stop themselves. After any other
 * stop from inside, a recorded process may be about to send SIGCONT. */
static bool asks_for_shell(const Kernel *kernel, const Group *group, const PendingSignal *signal)
{
    bool alone = true;
    VECTOR_EACH (other, kernel->groups)
        alone &= !(*other)->process || (*other)->stopped;
    return signal->from_outside || alone ||
           (signal->info.si_signo == SIGTSTP && signal->info.si_pid == group->id);
}

static bool deliver(Kernel *kernel, Task *task, const PendingSignal *signal)
{
    Group *group = task->group;
    int number = signal->info.si_signo;
    if (signal_is_ignored(group, number))
        return true;
    if (!has_handler(group, number) && signal_bit(number) & STOPPING) {
        if (number != SIGSTOP && is_orphaned(kernel, getpgid(group->real), NULL))
            return true;
        set_stopped(kernel, group, true, W_STOPCODE(number));
        if (group->id == kernel->first_id && asks_for_shell(kernel, group, signal))
            kernel->suspended_at = wall_now();
        return true;
    }
    if (has_handler(group, number) && task->wait.kind != WAIT_NONE) {
        task->progress.interruption = &group->actions[number];
        wait_retry(kernel, task);
    }
    if (!task_is_faulting(task))
        task->fault_depth = 0;
    return handle(kernel, task, &(SignalEntry){.info = signal->info});
}

void signals_deliver(Kernel *kernel, Group *group)
{
    for (size_t i = 0; i < group->pending.count;) {
        PendingSignal signal = group->pending.items[i];
        Task *task = recipient(kernel, group, &signal);
        if (!task) {
            i++;
        } else if (awaits(task, signal.info.si_signo)) {
            wait_retry(kernel, task);
        } else {
            VECTOR_REMOVE(group->pending, i);
            if (!deliver(kernel, task, &signal))
                return;
        }
    }
    signal_fds_update(group);
}
