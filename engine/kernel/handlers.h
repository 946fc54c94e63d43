/* The handlers that the table names, by file, with the variants that each tells apart. */
#ifndef ENGINE_KERNEL_HANDLERS_H
#define ENGINE_KERNEL_HANDLERS_H

#include "engine/kernel/call.h"

enum { SETS = 1, IS_FD = 2, HAS_MASK = 4 };

/* calls.c: `answer` returns its variant. */
Handler answer;

/* passthrough.c: the real kernel does it, and the arguments say what to record. */
Handler pass, pass_making, pass_making_ipc, pass_removing;

/* io.c, copies.c */
enum { COPY_SENDFILE, COPY_SPLICE, COPY_TEE };
Handler do_read, do_write, do_mmsg, do_copy, do_sync_file, do_fallocate, do_truncate;

/* descriptors.c, controls.c */
Handler do_close, do_close_range, do_dup, do_dup_to, do_fcntl, do_flock, do_ioctl;

/* opens.c, listings.c */
enum { OPEN_FLAGS_FOLLOW, OPEN_CREAT };
Handler do_open, do_lseek, do_setsockopt, do_readlink, do_stat, do_getdents;

/* sockets.c */
Handler do_connect, do_accept, do_bind, do_getsockopt;

/* polls.c */
enum { TIMEOUT_MILLISECONDS, TIMEOUT_TIMEVAL, TIMEOUT_TIMESPEC };
Handler do_poll, do_select, do_epoll_wait, do_epoll_ctl;

/* ipc.c */
enum { IPC_UNTIMED, IPC_TIMED, MESSAGE_SEND, MESSAGE_RECEIVE };
Handler do_semop, do_message, do_semctl, do_msgctl, do_shmctl, do_shmat, do_shmdt;

/* memory_calls.c */
Handler do_mmap, do_munmap, do_mprotect, do_mremap, do_madvise, do_msync, do_mincore, do_brk;

/* futex.c */
Handler do_futex, do_set_tid_address, do_set_robust_list, do_get_robust_list;

/* processes.c, children.c, exec.c */
enum { CLONE_GIVEN, CLONE_AS_FORK, CLONE_AS_VFORK };
Handler do_clone, do_exit, do_exit_group, do_wait4, do_waitpid, do_waitid, do_execve;

/* ids.c, attributes.c, limits.c */
Handler do_getppid, do_get_leader, do_setpgid, do_setsid, do_pidfd_open;
Handler do_prctl, do_arch_prctl, do_priority, do_limit, do_unshare, do_capabilities;

/* machine.c */
Handler do_getaffinity, do_setaffinity, do_sysinfo, do_getrandom, do_membarrier;

/* signal_calls.c, signal_fds.c */
enum { TO_PROCESS, TO_THREAD, TO_THREAD_OF, TO_PIDFD, WITH_INFO = 4 };
Handler do_sigaction, do_sigprocmask, do_sigpending, do_sigaltstack, do_sigreturn, do_sigsuspend,
    do_pause, do_sigtimedwait, do_kill, do_signalfd;

/* clocks.c, timers.c */
Handler do_clock_gettime, do_clock_getres, do_nanosleep, do_clock_nanosleep, do_times, do_getrusage;
Handler do_alarm, do_itimer, do_timer_create, do_timer_time, do_timer_getoverrun, do_timer_delete,
    do_timerfd_create;

#endif
