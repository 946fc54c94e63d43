/* New tracees. A process fresh from exec or fork has no window of its own yet, so the few calls
 * that map one are made through its registers. */
#include "engine/tracee/tracee.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* High enough that programs seldom ask for it, low enough to keep the descriptor table small. */
enum { PREFERRED_CHANNEL = 1023 };
enum {
    OPTIONS = PTRACE_O_EXITKILL | PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACESECCOMP
};

typedef struct {
    bool in_ptrace;
    int error;
} SpawnFailure;

static _Noreturn void become_tracee(char *const command[], int channel, int report)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* until PTRACE_O_EXITKILL takes over */
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL); /* the model holds what the program inherits */
    sigset_t all_but_trap;
    sigfillset(&all_but_trap);
    sigdelset(&all_but_trap, SIGTRAP);
    sigprocmask(SIG_SETMASK, &all_but_trap, NULL);
    for (int fd = 0; !command && fd < channel; fd++)
        fcntl(fd, F_SETFD, FD_CLOEXEC);
    dup2(channel_tracee_end(), channel);

    SpawnFailure failure = {.in_ptrace = ptrace(PTRACE_TRACEME, 0, NULL, NULL) < 0};
    if (!failure.in_ptrace && command)
        execvp(command[0], command);
    else if (!failure.in_ptrace)
        execve("/proc/self/exe", (char *[]){"reprise", NULL}, (char *[]){NULL});
    failure.error = errno;
    write_fully(report, &failure, sizeof failure);
    _exit(EXIT_REPRISE);
}

static int free_channel_number(void)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    int channel = (int)smaller(PREFERRED_CHANNEL, files.rlim_cur - 1);
    while (channel > 0 && fcntl(channel, F_GETFD) == 0) /* open, and the program inherits it */
        channel--;
    return channel;
}

int tracee_spawn(Tracee *tracee, char *const command[])
{
    channel_tracee_end();
    int report[2];
    must(pipe2(report, O_CLOEXEC), "create a pipe");
    *tracee = (Tracee){.channel = free_channel_number()};
    tracee->pid = (pid_t)must(fork(), "start a process");
    if (!tracee->pid)
        become_tracee(command, tracee->channel, report[1]);
    close(report[1]);
    Halt halt = tracee_wait(tracee, PTRACE_ATTACH, NULL);
    SpawnFailure failure = {.error = EINTR};
    if (halt == HALT_GONE)
        must(read(report[0], &failure, sizeof failure), "learn why the command did not start");
    close(report[0]);
    if (failure.in_ptrace)
        fail("ptrace is forbidden here: %s; `reprise doctor` says how to allow it",
             strerror(failure.error));
    if (halt == HALT_GONE) {
        tracee_reap(tracee->pid);
        return failure.error;
    }
    must(ptrace(PTRACE_SETOPTIONS, tracee->pid, NULL, OPTIONS), "set ptrace options");
    uint64_t no_signals = 0;
    ptrace(PTRACE_SETSIGMASK, tracee->pid, sizeof no_signals, &no_signals);
    tracee->fresh_from_exec = true;
    return 0;
}

static void call_through_registers(Tracee *tracee, uint64_t pc, MailboxCall call, const char *name)
{
    arch_ptrace_prepare_call(tracee->pid, pc, &call);
    tracee_resume(tracee, PTRACE_SYSCALL, NULL);
    tracee_resume(tracee, PTRACE_SYSCALL, NULL);
    long result = arch_ptrace_call_result(tracee->pid);
    if (!tracee->gone && is_error(result))
        fail("cannot set up the program's process: %s: %s", name, strerror((int)-result));
}

static void protect_part(Tracee *tracee, uint64_t start, uint64_t end, int protection)
{
    tracee_queue(tracee, CALL(SYS_mprotect, ARCH_WINDOW + start, end - start, protection));
}

/* `syscall_pc` holds a system-call instruction, and `spare` is writable. */
static void map_window(Tracee *tracee, Window *window, uint64_t syscall_pc, uint64_t spare)
{
    FdMessage message = channel_message(spare, -1);
    tracee->window = NULL;
    tracee_write(tracee, spare, &message, sizeof message);
    channel_send(window->fd);
    struct rlimit limit = tracee_lift_file_limit(tracee);
    call_through_registers(tracee, syscall_pc, CALL(SYS_recvmsg, tracee->channel, spare, 0),
                           "recvmsg");
    tracee_restore_file_limit(tracee, limit);
    if (tracee->gone)
        recv(channel_tracee_end(), NULL, 0, 0);
    tracee_read(tracee, spare, &message, sizeof message);
    int fd = channel_message_fd(&message);
    call_through_registers(tracee, syscall_pc,
                           CALL(SYS_mmap, ARCH_WINDOW, WINDOW_SIZE, PROT_READ | PROT_EXEC,
                                MAP_SHARED | MAP_FIXED, fd, 0),
                           "mmap");
    call_through_registers(tracee, syscall_pc,
                           CALL(SYS_mprotect, ARCH_WINDOW + WINDOW_MAILBOX,
                                WINDOW_FACTS - WINDOW_MAILBOX, PROT_READ | PROT_WRITE),
                           "mprotect");
    arch_ptrace_redirect(tracee->pid, GATE_ADDRESS(GATE_WAKE));
    tracee->window = window;
    tracee_queue(tracee, CALL(SYS_close, fd));
    protect_part(tracee, WINDOW_FACTS, WINDOW_ALIASES, PROT_READ);
    protect_part(tracee, WINDOW_ALIASES, WINDOW_SIZE, PROT_READ | PROT_WRITE);
    tracee_queue(tracee, CALL(SYS_madvise, ARCH_WINDOW, WINDOW_SIZE, MADV_DONTDUMP));
    MailboxCall setup;
    if (arch_window_setup_call(&setup))
        tracee_queue(tracee, setup);
}

/* Without a filter the runtime cannot stop, so this cannot go through the mailbox. */
static void install_filter(Tracee *tracee, Filter filter)
{
    Bytes program = filter_program(filter);
    Scratch code = window_scratch(tracee->window, program.items, program.count);
    struct sock_fprog description = {(unsigned short)(program.count / sizeof(struct sock_filter)),
                                     (struct sock_filter *)code.remote};
    VECTOR_FREE(program);
    Scratch argument = window_scratch(tracee->window, &description, sizeof description);
    uint64_t pc = GATE_ADDRESS(GATE_BARE_SYSCALL);
    call_through_registers(tracee, pc, CALL(SYS_prctl, PR_SET_PDEATHSIG, 0), "prctl");
    call_through_registers(tracee, pc, CALL(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1), "prctl");
    /* Older kernels would slow the program down with store-bypass mitigation unless told not to. */
    call_through_registers(
        tracee, pc,
        CALL(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, argument.remote),
        "seccomp");
    arch_ptrace_redirect(tracee->pid, GATE_ADDRESS(GATE_WAKE));
}

void tracee_take_over(Tracee *tracee, Window *window, Filter filter)
{
    Registers registers;
    arch_ptrace_get(tracee->pid, &registers);
    map_window(tracee, window, arch_ptrace_plant_syscall(tracee->pid),
               align_down(arch_stack_pointer(&registers) - KIB, 16));
    tracee->fresh_from_exec = false;
    tracee->tls = 0;
    if (filter != FILTER_INHERITED)
        install_filter(tracee, filter);
    uint64_t above = ARCH_WINDOW + WINDOW_SIZE;
    tracee_queue(tracee, CALL(SYS_munmap, 0, ARCH_WINDOW));
    tracee_queue(tracee, CALL(SYS_munmap, above, ARCH_USER_LIMIT - above));
    tracee_flush(tracee);
}

/* Every tracee is the tracer's own child; who is whose parent is the model's business. */
static long clone_tracee(Tracee *parent, Tracee *child, uint64_t flags)
{
    long pid = tracee_call(parent, arch_clone_call(CLONE_PARENT | CLONE_PTRACE | SIGCHLD | flags));
    if (pid < 0)
        return pid;
    *child = (Tracee){.pid = (pid_t)pid,
                      .window = parent->window,
                      .channel = parent->channel,
                      .tls = parent->tls};
    tracee_wait(child, PTRACE_ATTACH, NULL);
    arch_ptrace_redirect(child->pid, GATE_ADDRESS(GATE_WAKE));
    return 0;
}

long tracee_fork(Tracee *parent, Tracee *child, Window *window)
{
    long result = clone_tracee(parent, child, window ? 0 : CLONE_VM);
    if (result == 0 && window)
        map_window(child, window, GATE_ADDRESS(GATE_BARE_SYSCALL),
                   window_scratch(parent->window, NULL, sizeof(FdMessage)).remote);
    return result;
}

void tracee_copy(Tracee *parent, Tracee *child)
{
    long result = clone_tracee(parent, child, 0);
    if (result < 0)
        fail("cannot copy the program's process: %s", strerror((int)-result));
}

pid_t tracee_fork_detached(Tracee *parent)
{
    Tracee child = {0};
    tracee_copy(parent, &child);
    /* Yama would let only an ancestor attach. This admits our own descendants. */
    tracee_call(&child, CALL(SYS_prctl, PR_SET_PTRACER, getpid()));
    kill(child.pid, SIGSTOP);
    ptrace(PTRACE_DETACH, child.pid, NULL, 0);
    siginfo_t stop;
    waitid(P_PID, (id_t)child.pid, &stop, WSTOPPED | WEXITED | WNOWAIT);
    VECTOR_FREE(child.arrived);
    return child.pid;
}

void tracee_adopt(Tracee *tracee, pid_t pid)
{
    tracee->pid = pid;
    must(ptrace(PTRACE_SEIZE, pid, NULL, OPTIONS), "attach to a copy of the program with ptrace");
    tracee_wait(tracee, PTRACE_ATTACH, NULL);
}
