/* The kernel model's state. A task is a thread and a group is a process, as in Linux. */
#ifndef ENGINE_KERNEL_MODEL_H
#define ENGINE_KERNEL_MODEL_H

#include "engine/kernel/kernel.h"
#include "engine/symbols/symbols.h"
#include "engine/team.h"

#include <errno.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>

typedef struct Task Task;
typedef struct Group Group;
typedef struct KeptFile KeptFile;

enum { SIGNAL_LIMIT = 65, KERNEL_PID_LIMIT = 1 << 22 };

static inline uint64_t signal_bit(int number)
{
    return (uint64_t)1 << (number - 1);
}

/* As rt_sigaction passes it. */
typedef struct {
    uint64_t handler;
    uint64_t flags;
    uint64_t restorer;
    uint64_t mask;
} SignalAction;

typedef struct {
    siginfo_t info;
    int32_t target; /* 0 for any thread of the group */
    int32_t preferred;
    bool from_outside;
} PendingSignal;

typedef struct {
    uint64_t owner; /* a file's id for shared memory, else the address space */
    uint64_t offset;
} FutexKey;

typedef struct {
    FutexKey key;
    uint32_t bits;
    Task *task;
} FutexWaiter;

/* What a signal handler does to a wait. */
typedef enum { RESTART_IF_ASKED, RESTART_NEVER, RESTART_ALWAYS, UNINTERRUPTIBLE } Restart;

typedef struct {
    WaitKind kind;
    uint64_t object;   /* for the trace; for WAIT_SIGNAL, the signals awaited */
    uint64_t deadline; /* 0 or NEVER for none */
    Restart restart;
    bool on_outside; /* what it waits for is not among the recorded processes */
} Wait;

/* A call that blocks is made again from the top each time that it might succeed. */
typedef struct {
    bool resumed;
    bool timed_out;
    uint64_t deadline;
    uint64_t done;
    int fd;
    const SignalAction *interruption;
} Progress;

struct Task {
    int32_t id;
    Thread *thread;
    Group *group;
    bool scheduled; /* the scheduler has it, or it is running */
    bool is_sampler;
    Wait wait;
    Progress progress;
    VECTOR(int) awaited_fds; /* our copies */
    KeptFile *kept;
    uint64_t mask;
    uint64_t mask_to_restore;
    bool restores_mask;
    stack_t alternate_stack;
    uint32_t
        fault_depth; /* of handlers, inside that of its outermost fault; 0 if it has had none */
    uint64_t clear_tid;
    uint64_t robust_list;
    cpu_set_t affinity;
    int nice;
};

typedef enum {
    FD_UNKNOWN, /* closed, or not looked at yet */
    FD_FILE,
    FD_DEVICE, /* or a directory: never blocks */
    FD_RANDOM,
    FD_PIPE,
    FD_SOCKET,
    FD_TERMINAL,
    FD_EVENTS
} DescriptorKind;

typedef enum {
    SPECIAL_TIMER,
    SPECIAL_SIGNALS,
    SPECIAL_PROCESS,
    SPECIAL_TEXT,
    SPECIAL_DIRECTORY
} SpecialKind;

/* An open file whose contents come from the model. */
typedef struct {
    SpecialKind kind;
    uint32_t references;
    int fd;         /* our copy of what stands in for it, or -1 */
    uint64_t value; /* the signals, the process, or the place in the listing */
    char *path;
    Bytes listing;
} Special;

typedef struct {
    DescriptorKind kind;
    uint8_t stream; /* 1 or 2 if it leads to Reprise's own stdout or stderr */
    bool inherited; /* processes outside share its flags */
    bool leads_outside;
    int status_flags;
    uint64_t flags_epoch;
    uint64_t untimed_epoch; /* at which a read from it was seen to have no timeout */
    dev_t device;
    ino_t inode;
    Special *special;
} Descriptor;

/* The file that a call was blocked on when another thread closed its descriptor. */
struct KeptFile {
    int fd; /* our copy */
    Descriptor entry;
};

typedef struct {
    int fd;
    int32_t task;
    uint64_t buffer; /* that it last read into */
} DescriptorUse;

struct Group {
    int32_t id;
    int32_t parent;
    pid_t real;
    Process *process; /* null for a zombie */
    VECTOR(Task *) tasks;
    int exit_signal;
    int status;    /* at exit, or of an unreported stop or continue */
    bool has_news; /* of a stop or continue, for wait */
    bool stopped;
    bool needs_attention;
    bool reaps_orphans;
    bool not_dumpable;
    int parent_death_signal;
    int32_t vfork_parent;
    uint64_t started_at;
    uint64_t cpu_time; /* once it is a zombie */
    uint64_t children_cpu_time;
    SignalAction actions[SIGNAL_LIMIT];
    VECTOR(PendingSignal) pending;
    VECTOR(Descriptor) descriptors;   /* by number */
    DescriptorUse uses[RELAY_GRANTS]; /* the latest first */
    struct rlimit file_limit;         /* as the program sees them */
    struct rlimit memory_limit;
    uint64_t heap_start;
    uint64_t heap_end;
    uint64_t stack_bottom;
    uint64_t stack_start;
};

typedef enum { TIME_MONOTONIC, TIME_REAL, TIME_THREAD_CPU, TIME_PROCESS_CPU } TimeKind;

typedef struct {
    TimeKind kind;
    int32_t owner;
} Clock;

typedef struct {
    Group *group;     /* null for a timerfd */
    Special *special; /* only for a timerfd */
    int32_t id;       /* an interval timer's is -1 minus its kind */
    Clock clock;
    uint64_t due; /* on its clock; 0 while disarmed */
    uint64_t delay;
    uint64_t interval;
    int signal;
    int32_t target;
    union sigval value;
    int overruns;
} Timer;

/* What a MappedFile is a copy of: a file, a SysV segment, or nothing. */
typedef struct {
    MappedFile *copy;
    struct stat stamp;
    bool stamp_is_settled;
    int fd; /* of a file, while it is mapped; else -1 */
    int segment;
    uint8_t *attached;
    int baseline; /* if the program can write it: the contents that we last agreed on; else -1 */
    bool cut_off; /* an outside writer got in the way */
    bool being_stored; /* the trace writer may still be reading the copy */
    uint64_t next_push;
} Origin;

typedef struct {
    char *path;
    int fd; /* of this run's copy */
} ClassCache;

typedef struct {
    pid_t real;
    int32_t id;
} IdPair;

typedef struct {
    pid_t sender;
    uint64_t time;
} Arrival;

struct Kernel {
    Engine *engine;
    TraceWriter *trace;
    KernelHooks hooks;
    bool virtual_clock;
    uint64_t random;

    VECTOR(Task *) tasks; /* sorted by id */
    VECTOR(Group *) groups;
    VECTOR(IdPair) leaders; /* of process groups and sessions, which can outlive them */
    int32_t first_id;
    int32_t next_id;
    int first_status;
    int32_t current; /* the task whose stop is being handled, or 0 */
    int32_t calling; /* the task whose call is being made, perhaps again */
    int32_t last_to_run;
    uint64_t program_ran_at; /* a thread other than the JVM's own */
    bool needs_attention;

    VECTOR(FutexWaiter) futex_waiters; /* in order of arrival */
    VECTOR(Timer) timers;
    uint64_t earliest_deadline; /* of any wait; may be too early */
    uint32_t retry_kinds;       /* a bit for each WaitKind that may now succeed */
    uint32_t waiting[WAIT_KINDS];
    int poller;
    VECTOR(int32_t) unwatched; /* tasks that blocked in a relay, and are not in its set yet */

    VECTOR(Origin) origins;
    uint64_t next_file_id;
    struct stat streams[3];
    dev_t pipe_device;
    dev_t events_device;
    uint64_t flags_epoch;
    bool has_io_signals; /* the program has asked for some */
    VECTOR(ClassCache) class_caches;
    Strings files_made;      /* in a search; they may have been deleted since */
    bool has_made_something; /* besides: a port, an IPC object, a deletion, or too many files */
    uint8_t ports[1 << 13];  /* a bit for each that a recorded process has bound */

    int signal_fd;
    Arrival last_arrival[2][SIGNAL_LIMIT]; /* at the command; at Reprise */
    uint64_t swept_at;
    uint64_t flushed_at;
    uint64_t next_checksum; /* by the wall; 0 for never */
    uint64_t retried_at;
    uint64_t orphaned_at;
    uint64_t suspended_at; /* when the command stopped, if Reprise has yet to follow it */
    PcSet inputs;          /* digests of the paths that have been opened */
    Strings complaints;
    Symbols *symbols; /* null until something fails */
    bool has_hung;
    uint64_t outputs;
    Excerpt excerpts[MOST_EXCERPTS]; /* a ring */
};

/* kernel.c */

/* Applies an effect and, if that worked, writes it to the trace. */
long emit(Kernel *kernel, const Record *effect);

/* Like notice, but says each thing once. Takes over the message. */
void complain(Kernel *kernel, char *message);
void random_fill(Kernel *kernel, void *bytes, size_t size);

/* Nanoseconds until a timeout or a timer is due, if `running` runs all that time. */
uint64_t time_until_due(const Kernel *kernel, const Thread *running);

/* relayed.c */

void relay_take_leg(Kernel *kernel, Task *task, const Stop *stop);

/* The runtime has made the task's call, a write, and stopped for its short count or its error. */
void relay_finish_call(Kernel *kernel, Task *task, long result);
void relay_watch_descriptors(Kernel *kernel);

/* stacks.c: what each thread was doing when the run failed, for the trace. */

void stacks_at_hang(Kernel *kernel);

/* `task` is about to end its process with this wait status. Does nothing unless that is a crash. */
void stacks_at_exit(Kernel *kernel, const Task *task, int status);

/* excerpts.c */

/* Follows each RECORD_OUTPUT. */
void excerpts_note(Kernel *kernel, uint64_t thread, const void *bytes, size_t size);
void excerpts_store(Kernel *kernel);

/* ids.c */

Task *task_by_id(const Kernel *kernel, int64_t id);
Group *group_by_id(const Kernel *kernel, int64_t id);

/* Also finds a group by one of its threads, as most calls that take a pid do. */
Group *group_containing(const Kernel *kernel, int64_t id);

/* Ids of processes outside the recording pass through both unchanged. */
pid_t real_pid(const Kernel *kernel, int32_t id);
int32_t virtual_pid(const Kernel *kernel, pid_t real);

/* processes.c */

Group *group_create(Kernel *kernel, Process *process, int32_t parent);
Task *task_create(Kernel *kernel, Group *group, int32_t id);
void task_register(Kernel *kernel, Task *task);
void task_forget(Kernel *kernel, Task *task);
void task_rename(Kernel *kernel, Task *task, const char *name);
void release_vfork_parent(Kernel *kernel, Group *group);
void group_exit(Kernel *kernel, Group *group, int status);

/* children.c */

/* Tells the parent that the group has exited, stopped or continued; may reap it. */
void notify_parent(Kernel *kernel, Group *group);
void reparent_children(Kernel *kernel, const Group *group);

/* Whether no member of this real process group has a parent elsewhere in its session. `leaving`
 * has just exited, but still counts. */
bool is_orphaned(const Kernel *kernel, pid_t leader, const Group *leaving);

/* exec.c, stack.c */

void finish_exec(Kernel *kernel, Task *task);
void grow_stack(Kernel *kernel, const Task *task);

/* limits.c */

void limits_start(Group *group);

/* waits.c */

void task_make_ready(Kernel *kernel, Task *task, bool timed_out);
void wait_clear(Kernel *kernel, Task *task);

/* Ends the task's blocked call with this result. */
void wait_finish(Kernel *kernel, Task *task, long result);

/* Makes its blocked call again. */
void wait_retry(Kernel *kernel, Task *task);
void waits_retry_kinds(Kernel *kernel);
void waits_expire(Kernel *kernel);
void waits_poll_descriptors(Kernel *kernel);

static inline void retry_later(Kernel *kernel, WaitKind kind)
{
    kernel->retry_kinds |= 1U << kind;
}

/* futex.c */

void futex_forget(Kernel *kernel, const Task *task);

/* What the kernel writes, and whom it wakes, when a thread ends. */
void futex_release_all(Kernel *kernel, Task *task);
void futex_release_group(Kernel *kernel, const Group *group);

/* signals.c */

siginfo_t signal_info(int number, int code, int32_t sender);
void signal_send(Kernel *kernel, Group *group, PendingSignal signal);

/* A signal that the thread cannot block or ignore. */
void signal_force(Kernel *kernel, Task *task, const siginfo_t *info, Access access);
bool signal_take(Task *task, uint64_t wanted, siginfo_t *info);

/* Those sent to this task; with 0, to the group; with -1, all. */
uint64_t signals_pending(const Group *group, int32_t task);
void signals_discard(Group *group, uint64_t which);
bool signal_dumps_core(int number);
bool signal_is_ignored(const Group *group, int number);
void signals_deliver(Kernel *kernel, Group *group);
void task_set_mask(Kernel *kernel, Task *task, uint64_t mask);
stack_t task_alternate_stack(const Task *task);

/* Whether it has had a fault whose handler has not returned. */
static inline bool task_is_faulting(const Task *task)
{
    return task->fault_depth && task->thread->handler_depth >= task->fault_depth;
}

static inline void attend_to(Kernel *kernel, Group *group)
{
    kernel->needs_attention = group->needs_attention = true;
}

/* signal_fds.c */

void signal_fds_update(const Group *group);

/* clocks.c */

bool clock_resolve(const Kernel *kernel, const Task *task, int32_t id, Clock *clock);
uint64_t clock_read(const Kernel *kernel, Clock clock);
uint64_t group_cpu_time(const Group *group);
clock_t to_clock_ticks(uint64_t nanoseconds);
void clock_start(Kernel *kernel);
void clock_advance(Kernel *kernel, uint64_t nanoseconds);

/* Keeps a real clock in step with the wall, charging the difference to `thread`. */
void clock_follow_wall(Kernel *kernel, int32_t thread);

/* timers.c */

void timers_fire(Kernel *kernel);

/* Nanoseconds until the next timer is due, if `running` runs all that time, or nobody if null. */
uint64_t timers_time_left(const Kernel *kernel, const Thread *running);
void timers_remove(Kernel *kernel, const Group *group, const Special *special,
                   bool keep_interval_timers);

/* outside.c */

void outside_start(Kernel *kernel);

/* Queues the signals that the real kernel had for the group. */
void outside_collect(Kernel *kernel, Group *group);
void outside_sweep(Kernel *kernel);

/* descriptors.c */

/* Never null. The pointer lasts until the next call for the same group. */
Descriptor *descriptor(Kernel *kernel, Group *group, int fd);
Special *descriptor_special(const Group *group, int fd, SpecialKind kind);
Special *special_attach(Kernel *kernel, Group *group, int fd, SpecialKind kind, int our_fd);
void counter_reset(const Special *special);
int descriptor_status_flags(Kernel *kernel, Group *group, int fd);
void task_drop_kept_file(Task *task);
void descriptors_start(Kernel *kernel, Group *group);
void descriptors_inherit(Group *child, const Group *parent);

/* After exec, forgets those that it closed; after exit, all. */
void descriptors_review(Kernel *kernel, Group *group);

/* memory_calls.c */

long emit_mapping(Kernel *kernel, const Task *task, const Region *region);

/* origins.c */

/* Our copy of an open file; takes over `fd`. */
MappedFile *origin_of_file(Kernel *kernel, int fd, bool writable);
MappedFile *origin_of_segment(Kernel *kernel, int segment, int flags, long *error);

/* Memory for an anonymous shared mapping; null if there cannot be that much. */
MappedFile *origin_of_nothing(Kernel *kernel, uint64_t size);

/* Only a file that is mapped now. */
Origin *origin_by_inode(const Kernel *kernel, dev_t device, ino_t inode);
Origin *origin_by_copy(const Kernel *kernel, const MappedFile *copy);

/* After an unmapping: lets go of what is no longer mapped. */
void origins_review(Kernel *kernel);

/* kept_copies.c */

/* Fills a new copy from the store, if the file open at `fd` is one that belongs there. */
bool origin_borrow_copy(Kernel *kernel, Origin *origin, int fd);

/* coherence.c */

#define WHOLE_FILE ((Range){0, UINT64_MAX})

void origin_copy_in(Kernel *kernel, Origin *origin);

/* Call before the copy changes or goes. */
void origin_finish_storing(Kernel *kernel, Origin *origin);
void origin_keep_baseline(Kernel *kernel, Origin *origin);

/* Brings the copy's size, and this part of its contents, up to date with the original. */
void origin_pull(Kernel *kernel, Origin *origin, Range range);
void origins_pull_sizes(Kernel *kernel);

/* Writes the program's changes in this range to the original. */
void origin_push(Kernel *kernel, Origin *origin, Range range);

/* With `if_cheap`, only those that have not cost much time lately. */
void origins_push(Kernel *kernel, bool if_cheap);

#endif
