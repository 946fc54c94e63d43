/* What comes from outside the recording: real signals, deaths, and the passing of real time.
 * A signal sent to Reprise is meant for the command. */
#include "engine/kernel/model.h"

#include <fcntl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#define FLUSH_INTERVAL (250 * MILLISECOND)
#define RETRY_INTERVAL (50 * MILLISECOND)
#define SAME_SIGNAL_WINDOW (100 * MILLISECOND)
#define ORPHAN_PATIENCE (2 * SECOND)
#define SUSPEND_DELAY (100 * MILLISECOND) /* for the rest of the job to handle its own Ctrl-Z */

Inheritance kernel_inheritance(void)
{
    Inheritance inheritance = {0};
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number < SIGNAL_LIMIT; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
            inheritance.ignored_signals |= signal_bit(number);
        if (sigismember(&blocked, number) == 1)
            inheritance.blocked_signals |= signal_bit(number);
    }
    return inheritance;
}

void outside_start(Kernel *kernel)
{
    sigset_t forwarded;
    sigfillset(&forwarded);
    sigprocmask(SIG_BLOCK, &forwarded, NULL);
    kernel->signal_fd =
        (int)must(signalfd(-1, &forwarded, SFD_CLOEXEC | SFD_NONBLOCK), "catch signals");
}

/* A signal to our process group reaches both Reprise and the command, which must get it once. */
static bool is_echo(Kernel *kernel, const siginfo_t *info, bool via_reprise)
{
    Arrival *last = &kernel->last_arrival[via_reprise][info->si_signo];
    Arrival *other = &kernel->last_arrival[!via_reprise][info->si_signo];
    uint64_t now = wall_now();
    if (other->time && other->sender == info->si_pid && now - other->time < SAME_SIGNAL_WINDOW) {
        other->time = 0;
        return true;
    }
    *last = (Arrival){info->si_pid, now};
    return false;
}

static void accept_signal(Kernel *kernel, Group *group, siginfo_t info, bool via_reprise)
{
    bool has_sender = info.si_code <= 0;
    if ((has_sender && info.si_pid == getpid()) ||
        (group->id == kernel->first_id && is_echo(kernel, &info, via_reprise)))
        return;
    PendingSignal signal = {.info = info, .from_outside = true};
    if (has_sender && info.si_pid == group->real && !via_reprise) /* SIGPIPE and its like */
        signal.target = kernel->calling;
    if (has_sender)
        signal.info.si_pid = virtual_pid(kernel, info.si_pid);
    signal_send(kernel, group, signal);
}

void outside_collect(Kernel *kernel, Group *group)
{
    Tracee *tracee = &group->process->tracee;
    VECTOR_EACH (info, tracee->arrived)
        accept_signal(kernel, group, *info, false);
    tracee->arrived.count = 0;
    if (tracee->gone)
        attend_to(kernel, group);
}

static void forward_signals(Kernel *kernel)
{
    for (struct signalfd_siginfo got; read(kernel->signal_fd, &got, sizeof got) == sizeof got;) {
        if (got.ssi_signo == SIGCHLD && got.ssi_code > 0)
            continue;
        siginfo_t info = signal_info((int)got.ssi_signo, got.ssi_code, (int32_t)got.ssi_pid);
        info.si_uid = got.ssi_uid;
        info.si_ptr = (void *)got.ssi_ptr;
        bool first_has_ended = !group_by_id(kernel, kernel->first_id);
        VECTOR_EACH (group, kernel->groups)
            if (first_has_ended || (*group)->id == kernel->first_id)
                accept_signal(kernel, *group, info, true);
    }
}

/* The shell waits for Reprise, so Reprise must stop when the command does. `fg` gives the terminal
 * to our process group, which the command may have left. */
static void stop_ourselves(Kernel *kernel, const Group *command)
{
    writer_flush(kernel->trace);
    writer_drain(kernel->trace);
    int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    pid_t owner = tcgetpgrp(terminal);
    raise(SIGSTOP);
    if (owner == getpgid(command->real) && tcgetpgrp(terminal) == getpgrp())
        tcsetpgrp(terminal, owner);
    if (terminal >= 0)
        close(terminal);
}

void outside_sweep(Kernel *kernel)
{
    uint64_t now = kernel->swept_at = wall_now();
    VECTOR_EACH (group, kernel->groups)
        if ((*group)->process) {
            tracee_poll(&(*group)->process->tracee);
            outside_collect(kernel, *group);
        }
    forward_signals(kernel);
    if (now - kernel->retried_at >= RETRY_INTERVAL) { /* nothing can be polled for these */
        kernel->retried_at = now;
        retry_later(kernel, WAIT_FILE_LOCK);
        retry_later(kernel, WAIT_IPC);
        retry_later(kernel, WAIT_PEER);
    }
    if (now - kernel->flushed_at >= FLUSH_INTERVAL) {
        kernel->flushed_at = now;
        writer_flush(kernel->trace);
        origins_push(kernel, true);
    }
    if (kernel->orphaned_at && now - kernel->orphaned_at > ORPHAN_PATIENCE) {
        kernel->orphaned_at = 0;
        notice("the command has ended; recording goes on until the processes that it left do");
    }
    if (kernel->suspended_at && now - kernel->suspended_at > SUSPEND_DELAY) {
        kernel->suspended_at = 0;
        const Group *command = group_by_id(kernel, kernel->first_id);
        if (command && command->stopped && !(signals_pending(command, -1) & signal_bit(SIGKILL)))
            stop_ourselves(kernel, command);
    }
    placement_review(kernel->engine);
}
