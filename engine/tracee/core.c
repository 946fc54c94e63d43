/* The kernel writes cores, so that core_pattern and the limits apply as usual. It is shown what
 * it expects: one real thread for each of the program's, holding the program's own registers. */
#include "engine/tracee/tracee.h"

#include <sched.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>

typedef VECTOR(pid_t) Pids;

static Pids add_threads(Tracee *tracee, const Registers *const threads[], size_t count)
{
    Pids added = {0};
    struct rlimit limit;
    if (prlimit(tracee->pid, RLIMIT_CORE, NULL, &limit) < 0 || !limit.rlim_cur)
        return added;
    uint64_t flags =
        CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_PTRACE;
    for (size_t i = 0; i < count; i++) {
        long tid = tracee_call(tracee, arch_clone_call(flags));
        if (tid < 0)
            break;
        waitpid((pid_t)tid, NULL, __WALL);
        arch_ptrace_set((pid_t)tid, threads[i], &tracee->window->facts->cpu);
        VECTOR_PUSH(added, (pid_t)tid);
    }
    return added;
}

void tracee_dump_core(Tracee *tracee, const siginfo_t *info, const Registers *const threads[],
                      size_t count)
{
    tracee_flush(tracee);
    Pids added = add_threads(tracee, threads + 1, count - 1);
    uint64_t all_others = ~((uint64_t)1 << (info->si_signo - 1));
    ptrace(PTRACE_SETSIGMASK, tracee->pid, sizeof all_others, &all_others);
    if (!tracee->gone)
        tgkill(tracee->pid, tracee->pid, info->si_signo);
    ptrace(PTRACE_CONT, tracee->pid, NULL, 0);
    if (tracee_wait(tracee, PTRACE_ATTACH, NULL) != HALT_GONE) {
        arch_ptrace_set(tracee->pid, threads[0], &tracee->window->facts->cpu);
        ptrace(PTRACE_SETSIGINFO, tracee->pid, NULL, info);
        ptrace(PTRACE_CONT, tracee->pid, NULL, info->si_signo);
    }
    VECTOR_EACH (tid, added)
        tracee_reap(*tid);
    VECTOR_FREE(added);
    tracee_wait(tracee, PTRACE_ATTACH, NULL);
}
