/* Every system call that a recorded program can make: who handles it, and what it writes.
 *
 * Replay makes none of them; it applies the effects that were recorded. A call that is not here
 * fails with ENOSYS, and the user is told. Calls are named, because their numbers differ between
 * ISAs; an ISA that lacks one leaves its row unused. The runtime answers gettid, getpid and
 * sched_yield, and clock reads and getcpu unless their pointers are bad. */
#include "engine/kernel/handlers.h"

#include <seccomp.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/statfs.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

/* clang-format off */
#define _ {ARG_VALUE, 0, 0}
#define FD {ARG_FD, 0, 0}
#define AT {ARG_DIRECTORY, 0, 0}, PATH
#define PATH {ARG_PATH, 0, 0}
#define PID {ARG_PID, 0, 0}
#define OUT(Type) {ARG_OUT, 0, sizeof(Type)}
#define COUNTED(Type, count) {ARG_OUT_COUNTED, count, sizeof(Type)}
#define FILLED(Type, count) {ARG_OUT_RESULT, count, sizeof(Type)}
#define SIZED(size) {ARG_OUT_SIZED, size, 0}
#define BUFFER {ARG_BUFFER, 0, 0}, _
#define IOVEC {ARG_IOVEC, 0, 0}, _
#define MESSAGE {ARG_MESSAGE, 0, 0}
#define OFFSET {ARG_OFFSET, 0, 0}
#define FLAGS {ARG_SOCKET_FLAGS, 0, 0}
#define EVENTS FD, FILLED(struct epoll_event, 2)

#define ROW(name, handler, ...) {#name, handler, {__VA_ARGS__}, 0}
#define VARIANT(name, handler, variant, ...) {#name, handler, {__VA_ARGS__}, variant}
#define PASS(name, ...) {#name, pass, {__VA_ARGS__}, 0}
#define MAKE(name, ...) {#name, pass_making, {__VA_ARGS__}, 0}
#define MODEL(name) {#name, do_##name, {_}, 0}
#define ANSWER(name, result) {#name, answer, {_}, result}

static const Syscall syscalls[] = {
    /* Moving data */
    ROW(read, do_read, FD, BUFFER),
    ROW(readv, do_read, FD, IOVEC),
    ROW(pread64, do_read, FD, BUFFER, OFFSET),
    ROW(preadv, do_read, FD, IOVEC, OFFSET),
    ROW(preadv2, do_read, FD, IOVEC, OFFSET),
    ROW(recvfrom, do_read, FD, BUFFER, FLAGS, SIZED(5)),
    ROW(recv, do_read, FD, BUFFER, FLAGS),
    ROW(recvmsg, do_read, FD, MESSAGE, FLAGS),
    ROW(write, do_write, FD, BUFFER),
    ROW(writev, do_write, FD, IOVEC),
    ROW(pwrite64, do_write, FD, BUFFER, OFFSET),
    ROW(pwritev, do_write, FD, IOVEC, OFFSET),
    ROW(pwritev2, do_write, FD, IOVEC, OFFSET),
    ROW(sendto, do_write, FD, BUFFER, FLAGS),
    ROW(send, do_write, FD, BUFFER, FLAGS),
    ROW(sendmsg, do_write, FD, MESSAGE, FLAGS),
    VARIANT(recvmmsg, do_mmsg, MESSAGE_RECEIVE, FD),
    VARIANT(sendmmsg, do_mmsg, MESSAGE_SEND, FD),
    VARIANT(sendfile, do_copy, COPY_SENDFILE, FD, FD, OUT(off_t)),
    VARIANT(splice, do_copy, COPY_SPLICE, FD, OUT(off_t), FD, OUT(off_t)),
    VARIANT(copy_file_range, do_copy, COPY_SPLICE, FD, OUT(off_t), FD, OUT(off_t)),
    VARIANT(tee, do_copy, COPY_TEE, FD, FD),

    /* Descriptors */
    VARIANT(open, do_open, OPEN_FLAGS_FOLLOW, PATH),
    VARIANT(openat, do_open, OPEN_FLAGS_FOLLOW, AT),
    VARIANT(creat, do_open, OPEN_CREAT, PATH),
    ROW(close, do_close, FD),
    MODEL(close_range),
    ROW(dup, do_dup, FD),
    ROW(dup2, do_dup_to, FD),
    ROW(dup3, do_dup_to, FD),
    ROW(fcntl, do_fcntl, FD),
    ROW(flock, do_flock, FD),
    ROW(ioctl, do_ioctl, FD),
    ROW(lseek, do_lseek, FD),
    PASS(pipe, OUT(int[2])),
    PASS(pipe2, OUT(int[2])),
    PASS(eventfd, _),
    PASS(eventfd2, _),
    PASS(memfd_create, _),
    PASS(inotify_init, _),
    PASS(inotify_init1, _),
    PASS(inotify_add_watch, FD, PATH),
    PASS(inotify_rm_watch, FD),

    /* Files */
    ROW(stat, do_stat, PATH, OUT(struct stat)),
    ROW(lstat, do_stat, PATH, OUT(struct stat)),
    ROW(newfstatat, do_stat, AT, OUT(struct stat)),
    PASS(fstat, FD, OUT(struct stat)),
    PASS(statx, AT, _, _, OUT(struct statx)),
    PASS(statfs, PATH, OUT(struct statfs)),
    PASS(fstatfs, FD, OUT(struct statfs)),
    ROW(getdents64, do_getdents, FD, FILLED(char, 2)),
    PASS(getdents, FD, FILLED(char, 2)),
    ROW(readlink, do_readlink, PATH, FILLED(char, 2)),
    ROW(readlinkat, do_readlink, AT, FILLED(char, 3)),
    PASS(getcwd, FILLED(char, 1)),
    PASS(access, PATH),
    PASS(faccessat, AT),
    PASS(faccessat2, AT),
    PASS(chdir, PATH),
    PASS(fchdir, FD),
    PASS(chroot, PATH),
    PASS(umask, _),
    MAKE(mkdir, PATH),
    MAKE(mkdirat, AT),
    MAKE(mknod, PATH),
    MAKE(mknodat, AT),
    ROW(rmdir, pass_removing, PATH),
    ROW(unlink, pass_removing, PATH),
    ROW(unlinkat, pass_removing, AT),
    MAKE(rename, PATH, PATH),
    MAKE(renameat, AT, AT),
    MAKE(renameat2, AT, AT),
    MAKE(link, PATH, PATH),
    MAKE(linkat, AT, AT),
    MAKE(symlink, _, PATH),
    MAKE(symlinkat, _, AT),
    PASS(chmod, PATH),
    PASS(fchmod, FD),
    PASS(fchmodat, AT),
    PASS(fchmodat2, AT),
    PASS(chown, PATH),
    PASS(lchown, PATH),
    PASS(fchown, FD),
    PASS(fchownat, AT),
    PASS(utime, PATH),
    PASS(utimes, PATH),
    PASS(futimesat, AT),
    PASS(utimensat, AT),
    PASS(getxattr, PATH, _, FILLED(char, 3)),
    PASS(lgetxattr, PATH, _, FILLED(char, 3)),
    PASS(fgetxattr, FD, _, FILLED(char, 3)),
    PASS(listxattr, PATH, FILLED(char, 2)),
    PASS(llistxattr, PATH, FILLED(char, 2)),
    PASS(flistxattr, FD, FILLED(char, 2)),
    PASS(setxattr, PATH),
    PASS(lsetxattr, PATH),
    PASS(fsetxattr, FD),
    PASS(removexattr, PATH),
    PASS(lremovexattr, PATH),
    PASS(fremovexattr, FD),
    ROW(truncate, do_truncate, PATH),
    ROW(ftruncate, do_truncate, FD),
    ROW(fallocate, do_fallocate, FD),
    ROW(fsync, do_sync_file, FD),
    ROW(fdatasync, do_sync_file, FD),
    ROW(sync_file_range, do_sync_file, FD),
    ROW(sync_file_range2, do_sync_file, FD),
    ROW(syncfs, do_sync_file, FD),
    ROW(sync, do_sync_file, _),
    PASS(fadvise64, FD),
    PASS(readahead, FD),
    PASS(mount, _, PATH),
    PASS(umount2, PATH),

    /* Sockets */
    PASS(socket, _),
    PASS(socketpair, _, _, _, OUT(int[2])),
    ROW(bind, do_bind, FD),
    ROW(listen, do_bind, FD),
    ROW(connect, do_connect, FD),
    ROW(accept, do_accept, FD, SIZED(2)),
    ROW(accept4, do_accept, FD, SIZED(2)),
    PASS(getsockname, FD, SIZED(2)),
    PASS(getpeername, FD, SIZED(2)),
    ROW(getsockopt, do_getsockopt, FD, _, _, SIZED(4)),
    ROW(setsockopt, do_setsockopt, FD),
    PASS(shutdown, FD),

    /* Waiting for descriptors */
    VARIANT(poll, do_poll, TIMEOUT_MILLISECONDS, _),
    VARIANT(ppoll, do_poll, TIMEOUT_TIMESPEC | HAS_MASK, _),
    VARIANT(select, do_select, TIMEOUT_TIMEVAL, _),
    VARIANT(_newselect, do_select, TIMEOUT_TIMEVAL, _),
    VARIANT(pselect6, do_select, TIMEOUT_TIMESPEC | HAS_MASK, _),
    VARIANT(epoll_wait, do_epoll_wait, TIMEOUT_MILLISECONDS, EVENTS),
    VARIANT(epoll_pwait, do_epoll_wait, TIMEOUT_MILLISECONDS | HAS_MASK, EVENTS),
    VARIANT(epoll_pwait2, do_epoll_wait, TIMEOUT_TIMESPEC | HAS_MASK, EVENTS),
    PASS(epoll_create, _),
    PASS(epoll_create1, _),
    ROW(epoll_ctl, do_epoll_ctl, FD, _, FD),

    /* SysV IPC */
    ROW(semget, pass_making_ipc, _),
    VARIANT(semop, do_semop, IPC_UNTIMED, _),
    VARIANT(semtimedop, do_semop, IPC_TIMED, _),
    MODEL(semctl),
    ROW(msgget, pass_making_ipc, _),
    VARIANT(msgsnd, do_message, MESSAGE_SEND, _),
    VARIANT(msgrcv, do_message, MESSAGE_RECEIVE, _),
    MODEL(msgctl),
    ROW(shmget, pass_making_ipc, _),
    MODEL(shmat),
    MODEL(shmdt),
    MODEL(shmctl),

    /* Memory. The program sees one node, whose pages it can lock but not place. */
    MODEL(mmap),
    MODEL(munmap),
    MODEL(mprotect),
    MODEL(mremap),
    MODEL(madvise),
    MODEL(msync),
    MODEL(mincore),
    MODEL(brk),
    MODEL(membarrier),
    PASS(mlock, _),
    PASS(mlock2, _),
    PASS(munlock, _),
    ANSWER(mlockall, 0), /* would lock the whole window */
    ANSWER(munlockall, 0),
    ANSWER(get_mempolicy, -ENOSYS),
    ANSWER(set_mempolicy, -ENOSYS),
    ANSWER(mbind, -ENOSYS),
    ANSWER(move_pages, -ENOSYS),
    ANSWER(pkey_alloc, -ENOSPC),

    /* Threads and processes. Callers fall back from the newer calls that are refused. */
    VARIANT(clone, do_clone, CLONE_GIVEN, _),
    VARIANT(fork, do_clone, CLONE_AS_FORK, _),
    VARIANT(vfork, do_clone, CLONE_AS_VFORK, _),
    ANSWER(clone3, -ENOSYS),
    ANSWER(rseq, -ENOSYS),
    ANSWER(openat2, -ENOSYS),
    ANSWER(s390_runtime_instr, -EOPNOTSUPP),
    ANSWER(s390_guarded_storage, -EOPNOTSUPP),
    ANSWER(s390_sthyi, -EOPNOTSUPP),
    ANSWER(ptrace, -EPERM),
    ROW(execve, do_execve, PATH),
    ROW(execveat, do_execve, AT),
    MODEL(exit),
    MODEL(exit_group),
    MODEL(wait4),
    ROW(waitpid, do_waitpid, _),
    MODEL(waitid),
    MODEL(futex),
    MODEL(set_tid_address),
    MODEL(set_robust_list),
    MODEL(get_robust_list),
    MODEL(getppid),
    ROW(getpgrp, do_get_leader, _),
    ROW(getpgid, do_get_leader, PID),
    ROW(getsid, do_get_leader, PID),
    ROW(setpgid, do_setpgid, _, PID),
    MODEL(setsid),
    ROW(pidfd_open, do_pidfd_open, PID),
    MODEL(prctl),
    MODEL(arch_prctl),
    MODEL(unshare),
    PASS(setns, FD),
    PASS(personality, _),
    ROW(getrlimit, do_limit, _, OUT(struct rlimit)),
    ROW(ugetrlimit, do_limit, _, OUT(struct rlimit)),
    VARIANT(setrlimit, do_limit, SETS, _),
    VARIANT(prlimit64, do_limit, SETS, PID, _, _, OUT(struct rlimit)),

    /* Credentials */
    PASS(getuid, _),
    PASS(geteuid, _),
    PASS(getgid, _),
    PASS(getegid, _),
    PASS(getresuid, OUT(uid_t), OUT(uid_t), OUT(uid_t)),
    PASS(getresgid, OUT(gid_t), OUT(gid_t), OUT(gid_t)),
    PASS(getgroups, _, FILLED(gid_t, 0)),
    PASS(setuid, _),
    PASS(setgid, _),
    PASS(setreuid, _),
    PASS(setregid, _),
    PASS(setresuid, _),
    PASS(setresgid, _),
    PASS(setfsuid, _),
    PASS(setfsgid, _),
    PASS(setgroups, _),
    ROW(capget, do_capabilities, _, OUT(uint32_t[6])),
    ROW(capset, do_capabilities, _),

    /* Scheduling, and the machine */
    ROW(sched_getaffinity, do_getaffinity, _),
    ROW(sched_setaffinity, do_setaffinity, _),
    VARIANT(getpriority, do_priority, 0, _),
    VARIANT(setpriority, do_priority, SETS, _),
    PASS(sched_getparam, PID, OUT(struct sched_param)),
    PASS(sched_setparam, PID),
    PASS(sched_getscheduler, PID),
    PASS(sched_setscheduler, PID),
    PASS(sched_getattr, PID, COUNTED(char, 2)),
    PASS(sched_get_priority_max, _),
    PASS(sched_get_priority_min, _),
    PASS(sched_rr_get_interval, PID, OUT(struct timespec)),
    PASS(ioprio_get, _, PID),
    PASS(ioprio_set, _, PID),
    PASS(uname, OUT(struct utsname)),
    PASS(sethostname, _),
    ROW(sysinfo, do_sysinfo, OUT(struct sysinfo)),
    ROW(getrandom, do_getrandom, FILLED(char, 1)),

    /* Signals */
    ROW(rt_sigaction, do_sigaction, _),
    ROW(rt_sigprocmask, do_sigprocmask, _),
    ROW(rt_sigpending, do_sigpending, _),
    ROW(rt_sigreturn, do_sigreturn, _),
    ROW(rt_sigsuspend, do_sigsuspend, _),
    ROW(rt_sigtimedwait, do_sigtimedwait, _),
    MODEL(sigaltstack),
    MODEL(pause),
    VARIANT(kill, do_kill, TO_PROCESS, PID),
    VARIANT(tkill, do_kill, TO_THREAD, _),
    VARIANT(tgkill, do_kill, TO_THREAD_OF, _),
    VARIANT(rt_sigqueueinfo, do_kill, TO_PROCESS | WITH_INFO, PID),
    VARIANT(rt_tgsigqueueinfo, do_kill, TO_THREAD_OF | WITH_INFO, _),
    VARIANT(pidfd_send_signal, do_kill, TO_PIDFD | WITH_INFO, FD),
    ROW(signalfd, do_signalfd, _),
    VARIANT(signalfd4, do_signalfd, SETS, _),

    /* Time */
    MODEL(clock_gettime),
    MODEL(clock_getres),
    ANSWER(gettimeofday, -EFAULT),
    ANSWER(time, -EFAULT),
    ANSWER(getcpu, -EFAULT),
    ANSWER(clock_settime, -EPERM),
    ANSWER(settimeofday, -EPERM),
    MODEL(nanosleep),
    MODEL(clock_nanosleep),
    MODEL(times),
    MODEL(getrusage),
    MODEL(alarm),
    VARIANT(getitimer, do_itimer, 0, _),
    VARIANT(setitimer, do_itimer, SETS, _),
    MODEL(timer_create),
    VARIANT(timer_gettime, do_timer_time, 0, _),
    VARIANT(timer_settime, do_timer_time, SETS, _),
    MODEL(timer_getoverrun),
    MODEL(timer_delete),
    MODEL(timerfd_create),
    VARIANT(timerfd_gettime, do_timer_time, IS_FD, FD),
    VARIANT(timerfd_settime, do_timer_time, IS_FD | SETS, FD),
};
/* clang-format on */

enum { NUMBER_LIMIT = 1024 };

/* For a call that socketcall or ipc can make, libseccomp gives the direct number only this way. */
long syscall_number(const char *name)
{
    long found = seccomp_syscall_resolve_name(name);
    bool is_packed = found < 0 && seccomp_syscall_resolve_name_rewrite(SCMP_ARCH_NATIVE, name) >= 0;
    static char *names[NUMBER_LIMIT];
    static int named;
    for (int number = 0; is_packed && number < NUMBER_LIMIT; number++) {
        if (number == named)
            names[named++] = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, number);
        if (names[number] && strcmp(names[number], name) == 0)
            return number;
    }
    return found;
}

const Syscall *syscall_entry(long number)
{
    static const Syscall *by_number[NUMBER_LIMIT];
    static bool indexed;
    for (size_t i = 0; !indexed && i < COUNT_OF(syscalls); i++) {
        size_t known = (size_t)syscall_number(syscalls[i].name);
        if (known < COUNT_OF(by_number))
            by_number[known] = &syscalls[i];
    }
    indexed = true;
    return (size_t)number < COUNT_OF(by_number) ? by_number[number] : NULL;
}
