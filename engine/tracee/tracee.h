/* A real process under ptrace. It has one kernel thread, on which the engine runs each of the
 * program's threads in turn. Between runs it waits in the runtime, ready to make system calls.
 *
 * A tracee can be killed from outside at any moment. Then it is `gone`, and every call on it
 * fails with ESRCH. */
#ifndef ENGINE_TRACEE_TRACEE_H
#define ENGINE_TRACEE_TRACEE_H

#include "engine/tracee/window.h"

#include <limits.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>

typedef struct {
    pid_t pid; /* 0 before there is a process */
    Window *window;
    int channel; /* its descriptor of the socket to the tracer */
    uint64_t tls;
    bool fresh_from_exec;
    bool gone;
    int status;                /* as from wait, once gone */
    VECTOR(siginfo_t) arrived; /* signals taken from the kernel, for the model to deliver */
} Tracee;

typedef enum { HALT_IN_RUNTIME, HALT_FAULT, HALT_SYSCALL, HALT_NEW, HALT_EXEC, HALT_GONE } Halt;

/* What a call returns when the terminal stopped it with SIGTTIN or SIGTTOU. */
enum { RESULT_RESTART = -512 };

static inline bool is_error(long result)
{
    return result < 0 && result > -4096;
}

/* tracee.c */

/* Resumes with a ptrace request and waits for the next halt that is not an outside signal. */
Halt tracee_resume(Tracee *tracee, int request, siginfo_t *fault);

/* Only waits. With PTRACE_ATTACH, any first stop is HALT_NEW. */
Halt tracee_wait(Tracee *tracee, int request, siginfo_t *fault);

/* Adds a call to the next batch. A result below its `minimum` ends Reprise. */
void tracee_queue(Tracee *tracee, MailboxCall call);

/* Makes the queued calls and this one, and returns its result. */
long tracee_call(Tracee *tracee, MailboxCall call);

/* Makes `call` only if `condition` returns more than 0, with one stop for both. */
bool tracee_call_if(Tracee *tracee, MailboxCall condition, MailboxCall call, long *result);
long tracee_call_between(Tracee *tracee, MailboxCall before, MailboxCall call, MailboxCall after);
void tracee_flush(Tracee *tracee);

#define CALL(syscall_number, ...) \
    ((MailboxCall){.number = (syscall_number), .arguments = {__VA_ARGS__}})

/* Runs the program from the mailbox's registers. After HALT_FAULT, `at_fault` has the real ones. */
Halt tracee_run(Tracee *tracee, Registers *at_fault, siginfo_t *fault);

/* Each returns how many bytes it moved; both respect the pages' real protection. */
size_t tracee_read(const Tracee *tracee, uint64_t address, void *bytes, size_t size);
size_t tracee_write(const Tracee *tracee, uint64_t address, const void *bytes, size_t size);

/* Notices a death, and moves signals that wait in the kernel to `arrived`. */
void tracee_poll(Tracee *tracee);

/* Leaves a zombie, which keeps its process group alive until tracee_reap. */
void tracee_kill(Tracee *tracee);
void tracee_reap(pid_t pid);

/* launch.c */

/* Starts the command, or with null a blank process, and stops it after exec. Returns exec's errno.
 */
int tracee_spawn(Tracee *tracee, char *const command[]);

typedef enum { FILTER_INHERITED, FILTER_RECORD, FILTER_REPLAY } Filter;

/* Maps the window into a process fresh from exec, and unmaps everything else. */
void tracee_take_over(Tracee *tracee, Window *window, Filter filter);

/* With a null `window` the child shares its parent's memory. Returns 0 or a negative errno. */
long tracee_fork(Tracee *parent, Tracee *child, Window *window);

/* A copy with memory of its own, but the same window. */
void tracee_copy(Tracee *parent, Tracee *child);

/* A stopped copy, with the same window, for a child of ours to adopt in place of `parent`. */
pid_t tracee_fork_detached(Tracee *parent);
void tracee_adopt(Tracee *tracee, pid_t pid);

/* channel.c: descriptors travel over a socket, which works across setuid and in containers. */

int channel_tracee_end(void);
void channel_send(int fd);

/* A message of one descriptor, laid out for use at `address`. */
typedef struct {
    struct msghdr header;
    _Alignas(struct cmsghdr) uint8_t control[CMSG_SPACE(sizeof(int))];
} FdMessage;

FdMessage channel_message(uint64_t address, int fd);
int channel_message_fd(const FdMessage *message);

/* Gives the tracee a copy of our descriptor. Returns its number there, or a negative errno. */
long tracee_lend_fd(Tracee *tracee, int fd, bool close_on_exec);

/* Lets the tracee take a descriptor even if the program has used up its own. Returns the limit. */
struct rlimit tracee_lift_file_limit(const Tracee *tracee);
void tracee_restore_file_limit(const Tracee *tracee, struct rlimit limit);

/* Gets our own copy of the tracee's descriptor, or a negative errno. */
int tracee_borrow_fd(Tracee *tracee, int fd);

typedef VECTOR(int) Descriptors;

/* Those that the program has open. */
Descriptors tracee_descriptors(const Tracee *tracee);

/* filter.c */

Bytes filter_program(Filter filter);

/* core.c */

/* Has the kernel end the process with this signal, and dump the given threads if it is set to. */
void tracee_dump_core(Tracee *tracee, const siginfo_t *info, const Registers *const threads[],
                      size_t count);

#endif
