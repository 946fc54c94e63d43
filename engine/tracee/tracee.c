/* Driving a tracee. Registers and system calls pass through the mailbox, so a round trip costs two
 * calls here, resume and wait, however much it carries. */
#include "engine/tracee/tracee.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_fault(const siginfo_t *info)
{
    int number = info->si_signo;
    return info->si_code > 0 && (number == SIGSEGV || number == SIGBUS || number == SIGILL ||
                                 number == SIGFPE || number == SIGTRAP);
}

/* The terminal sends these from inside a call, which would restart and send them for ever. */
static bool abandon_call(Tracee *tracee, const siginfo_t *info)
{
    if ((info->si_signo != SIGTTIN && info->si_signo != SIGTTOU) || !tracee->window)
        return false;
    Mailbox *mailbox = tracee->window->mailbox;
    if (mailbox->run || mailbox->calls_made - 1 >= MAILBOX_CALLS ||
        arch_ptrace_call_result(tracee->pid) != RESULT_RESTART)
        return false;
    mailbox->calls[mailbox->calls_made - 1].result = RESULT_RESTART;
    arch_ptrace_redirect(tracee->pid, GATE_ADDRESS(GATE_WAKE));
    return true;
}

static int wait_status(const siginfo_t *child)
{
    if (child->si_code == CLD_EXITED)
        return W_EXITCODE(child->si_status, 0);
    return child->si_status | (child->si_code == CLD_DUMPED ? WCOREFLAG : 0);
}

Halt tracee_wait(Tracee *tracee, int request, siginfo_t *fault)
{
    while (!tracee->gone) {
        siginfo_t child;
        must(TEMP_FAILURE_RETRY(
                 waitid(P_PID, (id_t)tracee->pid, &child, WEXITED | WSTOPPED | WNOWAIT | __WALL)),
             "wait for the program");
        if (child.si_code != CLD_TRAPPED) {
            tracee->gone = true;
            tracee->status = wait_status(&child);
            break;
        }
        if (child.si_status == (SIGTRAP | PTRACE_EVENT_SECCOMP << 8))
            return HALT_IN_RUNTIME;
        if (child.si_status == (SIGTRAP | PTRACE_EVENT_EXEC << 8))
            return HALT_EXEC;
        if (child.si_status == (SIGTRAP | 0x80))
            return HALT_SYSCALL;
        if (request == PTRACE_ATTACH)
            return HALT_NEW;
        siginfo_t info;
        if (ptrace(PTRACE_GETSIGINFO, tracee->pid, NULL, &info) == 0) {
            if (is_fault(&info) && !fault)
                fail("internal error: signal %d at %p in the runtime", info.si_signo, info.si_addr);
            if (is_fault(&info)) {
                *fault = info;
                return HALT_FAULT;
            }
            VECTOR_PUSH(tracee->arrived, info);
            if (abandon_call(tracee, &info))
                return HALT_IN_RUNTIME;
        }
        ptrace(request, tracee->pid, NULL, 0);
    }
    return HALT_GONE;
}

Halt tracee_resume(Tracee *tracee, int request, siginfo_t *fault)
{
    if (!tracee->gone)
        ptrace(request, tracee->pid, NULL, 0);
    return tracee_wait(tracee, request, fault);
}

static Halt wake(Tracee *tracee, bool run, siginfo_t *fault)
{
    Mailbox *mailbox = tracee->window->mailbox;
    mailbox->run = run;
    mailbox->gate = GATE_WAKE;
    mailbox->call_count = tracee->window->queued_calls;
    mailbox->calls_made = 0;
    tracee->window->queued_calls = 0;
    return tracee_resume(tracee, PTRACE_CONT, fault);
}

static _Noreturn void fail_in_batch(const Mailbox *mailbox)
{
    const MailboxCall *call = &mailbox->calls[(mailbox->calls_made - 1) % MAILBOX_CALLS];
    fail("system call %ld failed inside the program's process: %s", call->number,
         strerror((int)-call->result));
}

void tracee_queue(Tracee *tracee, MailboxCall call)
{
    Window *window = tracee->window;
    if (window->queued_calls >= MAILBOX_CALLS - 3) /* keeps room for tracee_call_between */
        tracee_flush(tracee);
    window->mailbox->calls[window->queued_calls++] = call;
}

/* Makes the queued calls, then these. Returns how many of these were made. */
static size_t make_calls(Tracee *tracee, const MailboxCall *calls, size_t count, long *result)
{
    Window *window = tracee->window;
    Mailbox *mailbox = window->mailbox;
    uint32_t first = window->queued_calls;
    memcpy(&mailbox->calls[first], calls, count * sizeof *calls);
    window->queued_calls += (uint32_t)count;
    Halt halt = wake(tracee, false, NULL);
    if (halt == HALT_EXEC) {
        tracee->fresh_from_exec = true;
        halt = tracee_resume(tracee, PTRACE_SYSCALL, NULL);
    }
    if (halt != HALT_IN_RUNTIME) {
        *result = halt == HALT_GONE ? -ESRCH : 0;
        return count;
    }
    if (mailbox->calls_made <= first)
        fail_in_batch(mailbox);
    *result = mailbox->calls[(mailbox->calls_made - 1) % MAILBOX_CALLS].result;
    return mailbox->calls_made - first;
}

long tracee_call(Tracee *tracee, MailboxCall call)
{
    long result;
    make_calls(tracee, &call, 1, &result);
    return result;
}

bool tracee_call_if(Tracee *tracee, MailboxCall condition, MailboxCall call, long *result)
{
    condition.minimum = 1;
    return make_calls(tracee, (MailboxCall[]){condition, call}, 2, result) == 2;
}

long tracee_call_between(Tracee *tracee, MailboxCall before, MailboxCall call, MailboxCall after)
{
    uint32_t index = tracee->window->queued_calls + 1;
    before.minimum = call.minimum = LONG_MIN;
    long result;
    make_calls(tracee, (MailboxCall[]){before, call, after}, 3, &result);
    return tracee->gone ? result : tracee->window->mailbox->calls[index].result;
}

void tracee_flush(Tracee *tracee)
{
    Window *window = tracee->window;
    if (!window->queued_calls)
        return;
    MailboxCall last = window->mailbox->calls[--window->queued_calls];
    if (tracee_call(tracee, last) < last.minimum && !tracee->gone)
        fail_in_batch(window->mailbox);
}

Halt tracee_run(Tracee *tracee, Registers *at_fault, siginfo_t *fault)
{
    const Mailbox *mailbox = tracee->window->mailbox;
    MailboxCall call;
    if (tracee->tls != mailbox->registers.tls && arch_set_tls_call(mailbox->registers.tls, &call))
        tracee_queue(tracee, call);
    tracee->tls = mailbox->registers.tls;
    Halt halt = wake(tracee, true, fault);
    if (halt == HALT_FAULT) {
        arch_ptrace_get(tracee->pid, at_fault);
        arch_ptrace_redirect(tracee->pid, GATE_ADDRESS(GATE_WAKE));
    } else if (halt == HALT_IN_RUNTIME && mailbox->gate == GATE_WAKE) {
        fail_in_batch(mailbox);
    }
    return halt;
}

static size_t transfer(const Tracee *tracee, uint64_t address, void *bytes, size_t size,
                       __typeof__(process_vm_readv) *move)
{
    size_t done = 0;
    while (done < size) { /* one call moves at most 2 GiB */
        struct iovec local = {(char *)bytes + done, size - done};
        struct iovec remote = {(void *)(address + done), size - done};
        ssize_t moved = move(tracee->pid, &local, 1, &remote, 1, 0);
        if (moved < 0 && errno != EFAULT && errno != ESRCH && errno != EINVAL)
            fail("cannot reach the program's memory with process_vm_readv: %s", strerror(errno));
        if (moved <= 0)
            break;
        done += (size_t)moved;
    }
    return done;
}

size_t tracee_read(const Tracee *tracee, uint64_t address, void *bytes, size_t size)
{
    return transfer(tracee, address, bytes, size, process_vm_readv);
}

size_t tracee_write(const Tracee *tracee, uint64_t address, const void *bytes, size_t size)
{
    return transfer(tracee, address, (void *)bytes, size, process_vm_writev);
}

void tracee_poll(Tracee *tracee)
{
    struct __ptrace_peeksiginfo_args first_shared = {.flags = PTRACE_PEEKSIGINFO_SHARED, .nr = 1};
    siginfo_t info;
    if (!tracee->gone && ptrace(PTRACE_PEEKSIGINFO, tracee->pid, &first_shared, &info) != 0)
        tracee_call(tracee, CALL(SYS_getpid, 0));
}

void tracee_kill(Tracee *tracee)
{
    if (!tracee->gone)
        kill(tracee->pid, SIGKILL);
    while (tracee_resume(tracee, PTRACE_CONT, NULL) != HALT_GONE)
        continue;
    VECTOR_FREE(tracee->arrived);
}

void tracee_reap(pid_t pid)
{
    TEMP_FAILURE_RETRY(waitpid(pid, NULL, __WALL));
}
