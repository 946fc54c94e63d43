/* One system call in progress, and the table's account of each. */
#ifndef ENGINE_KERNEL_CALL_H
#define ENGINE_KERNEL_CALL_H

#include "engine/kernel/model.h"

#include <sys/uio.h>

/* What a handler can return besides a result or a negative errno. */
#define CALL_BLOCKED LONG_MIN
#define CALL_AGAIN (LONG_MIN + 1)     /* leave the pc on the call, for a handler to return to */
#define CALL_NO_RESULT (LONG_MIN + 2) /* the thread is elsewhere, or no more */

typedef enum {
    ARG_VALUE,
    ARG_FD,
    ARG_DIRECTORY, /* for the path that follows */
    ARG_PATH,
    ARG_PID,
    ARG_OUT,         /* `size` bytes are written */
    ARG_OUT_COUNTED, /* `size` times argument `count` */
    ARG_OUT_RESULT,  /* `size` times the result, with room for argument `count` */
    ARG_OUT_SIZED,   /* argument `count` points at the size, which is written too */
    ARG_BUFFER,      /* the data moved, followed by its size */
    ARG_IOVEC,       /* the data moved, followed by its number of parts */
    ARG_MESSAGE,     /* the data moved: a msghdr */
    ARG_OFFSET,      /* where in the file it is moved */
    ARG_SOCKET_FLAGS
} ArgumentKind;

typedef struct {
    uint8_t kind;
    uint8_t count;
    uint32_t size;
} Argument;

typedef struct Call Call;
typedef long Handler(Call *call);

typedef struct {
    const char *name;
    Handler *handler;
    Argument arguments[6];
    int variant; /* for the handler to tell its calls apart */
} Syscall;

struct Call {
    Kernel *kernel;
    Task *task;
    Group *group;
    Tracee *tracee;
    Space *space;
    Progress *progress;
    Syscall entry; /* a handler may refine it before passing the call on */
    long number;
    uint64_t argument[6];
    const Relay *relay; /* with the next, if the runtime has made it */
    const Outcome *outcome;
};

/* table.c */

const Syscall *syscall_entry(long number);

/* Negative if this ISA has no such call. */
long syscall_number(const char *name);

/* requests.c */

typedef struct {
    long number;
    uint64_t arguments[6];
    uint64_t result_at; /* if not 0, a result is stored there and the call returns 0 */
    long error;         /* if not 0, it could not be unpacked */
} Request;

Request thread_request(const Thread *thread);

/* calls.c */

Call call_of_task(Kernel *kernel, Task *task);

/* Makes the call that the task's registers describe, or makes it again. */
void call_dispatch(Kernel *kernel, Task *task);
void call_complete(Kernel *kernel, Task *task, long result);

bool call_read(const Call *call, uint64_t address, void *bytes, size_t size);
bool task_write(Kernel *kernel, const Task *task, uint64_t address, const void *bytes, size_t size);
bool call_read_string(const Call *call, uint64_t address, char *text, size_t capacity);

/* Returns `result`, or EFAULT if the bytes cannot be written. */
long call_reply(const Call *call, uint64_t address, const void *bytes, size_t size, long result);

#define READ_VALUE(call, address, value) call_read(call, address, &(value), sizeof(value))
#define REPLY(call, address, value, result) \
    call_reply(call, address, &(value), sizeof(value), result)

/* The position of the first argument of this kind, or -1. */
int call_find(const Call *call, ArgumentKind kind);
MailboxCall call_as_given(const Call *call);
Scratch call_scratch(const Call *call, const void *bytes, size_t size);

/* Says once that the program asked for something that Reprise lacks, and returns `error`. */
long call_unsupported(const Call *call, const char *what, uint64_t code, long error);

/* relayed.c */

/* The call has used its descriptor in a way that a relay could. */
void relay_note_use(const Call *call);

/* Records what the runtime's call has moved, and returns its result. */
long relayed_result(const Call *call);
bool relayed_read(const Call *call, void *bytes, size_t size);

/* passthrough.c */

typedef struct {
    Range range;
    uint32_t unit; /* if not 0, the result says how many of these were written */
} Extent;

typedef VECTOR(Extent) Extents;
typedef VECTOR(struct iovec) Buffers;

/* The data that the call moves, from its ARG_BUFFER, ARG_IOVEC or ARG_MESSAGE. */
Buffers call_buffers(const Call *call);

/* Translates ids and paths in the arguments. */
void call_translate(Call *call);

/* Everything that the call may write, made really writable. `received` may be null. */
Extents call_prepare(Call *call, const Buffers *received);

/* Records what it did write, and frees the list. */
void call_record_extents(const Call *call, Extents *extents, long result);

/* Passes the call on, knowing that it writes `size` bytes through this argument. */
long pass_with_output(Call *call, size_t index, uint64_t size);

/* waits.c */

/* Blocks the task, unless a signal interrupts the call. Return its result from the handler. */
long call_block(Call *call, Wait wait);

/* Before call_block: ends the wait when the descriptor has one of these poll events. */
void call_await_fd(Call *call, int fd, uint32_t events, Wait *wait);

/* clocks.c: times in the program's memory. The readers return 0 or a negative errno. */

long read_timespec(const Call *call, uint64_t address, uint64_t *nanoseconds);
long parse_time(int64_t seconds, int64_t fraction, uint64_t unit, uint64_t *nanoseconds);
struct timespec to_timespec(uint64_t nanoseconds);
struct timeval to_timeval(uint64_t nanoseconds);
long reply_usage(const Call *call, uint64_t address, uint64_t cpu_time, long result);

/* The call's deadline, fixed the first time that it is asked for. NEVER stays NEVER. */
uint64_t call_deadline(Call *call, uint64_t timeout);
uint64_t call_time_left(const Call *call);

/* From now until the clock reads `time`. */
uint64_t time_until(const Kernel *kernel, Clock clock, uint64_t time);

/* signal_calls.c */

/* Uses the mask at this address, if any, until the call ends. */
long call_swap_mask(Call *call, uint64_t address, uint64_t size);

/* descriptors.c */

/* Gives the program a new eventfd that stands in for something else. Null if *fd is an errno. */
Special *special_counter(Call *call, SpecialKind kind, int flags, long *fd);

/* Runs the handler on the task's kept file, in place of the first argument. */
long call_on_kept_file(Call *call);

/* branches.c */

/* In a search: the program has made something that other runs could see. Frees the name. */
void claim(Kernel *kernel, char *name);

/* In a search, each run has its own copy of a class cache. Returns the descriptor to use. */
long reopen_if_class_cache(Call *call, long fd, int flags);
void note_opened_for_writing(Call *call, int fd);
bool path_is_jvms_own(const char *path);

/* inputs.c */

/* A descriptor that has just been opened, or with -1 the program that has just been executed. */
void note_input(Kernel *kernel, const Task *task, int fd, bool is_written);
void redirect_path(Call *call, bool is_exec);

/* ids.c */

/* Replaces a real pid that the kernel has just written with the program's id for it. */
void translate_pid_at(const Call *call, uint64_t address);

/* memory_calls.c */

long unmap_range(const Call *call, Range range);

/* signal_fds.c */

long read_signal_fd(Call *call, const Special *special, const Buffers *buffers);

/* blocking.c */

/* Whether the program expects a call on this descriptor to wait. */
bool call_may_block(Call *call, int fd);

/* Makes the call so that it cannot wait for this descriptor; where it would, gives EAGAIN. */
long call_without_blocking(Call *call, MailboxCall real, int fd, short events);

/* Waits for the descriptor, for as long as its socket timeout allows. */
long call_block_on(Call *call, int fd, short events);

/* Tells the terminal, through the real mask, whether the task wants SIGTTIN and SIGTTOU. */
void show_job_control_signals(const Call *call);
bool call_fd_is_ready(Call *call, int fd, short events);

/* io.c */

/* Each records bytes that the call has written, if its descriptor leads to Reprise's own output. */
void record_output(const Call *call, const Buffers *buffers);
void journal_output(const Call *call, uint64_t address, const void *bytes, size_t size);

/* Where the descriptor is in its file. */
uint64_t file_position(Call *call, int fd);
Origin *descriptor_origin(Call *call, int fd);

/* Fills the program's buffer with bytes that follow from the seed. */
long read_seeded(Call *call, uint64_t address, uint64_t size);

/* copies.c */

/* Passes on a call that may change this part of the file that its first argument names. */
long change_file(Call *call, Range range);

/* sockets.c */

/* Reads one of the program's socket's options; leaves `value` as it is if there is none. */
void socket_option(const Call *call, int fd, int option, void *value, socklen_t size);

/* For sendmsg and recvmsg: the pid in SCM_CREDENTIALS. They leave other calls alone. */
void translate_sent_credentials(const Call *call, MailboxCall *real);
void translate_received_credentials(const Call *call);

/* paths.c, proc_text.c, machine.c, opens.c: /proc and /sys. */

typedef struct {
    char path[PATH_MAX]; /* absolute, as the program means it */
    char real[PATH_MAX]; /* as the kernel knows it */
    Group *group;        /* for /proc/PID */
    Task *task;          /* that thread, or else the group's first */
    bool names_task;
    const char *rest; /* what follows the process or thread, without its slash */
} VirtualPath;

/* False for a path that Reprise has no part in. */
bool path_resolve(const Call *call, int directory, uint64_t address, VirtualPath *path);
bool path_of_special(const Call *call, const Special *special, VirtualPath *path);

/* A directory in which JVMs find one another by pid. */
bool path_is_rendezvous(const char *path);
void prepare_rendezvous(void);

/* Each writes the file's contents, or returns false if the real ones will do. */
bool write_process_file(const Kernel *kernel, const VirtualPath *path, FILE *out);
bool write_machine_file(const Kernel *kernel, const VirtualPath *path, FILE *out);
void write_cpu_list(const cpu_set_t *cpus, FILE *out);
void write_cpu_mask(const cpu_set_t *cpus, uint64_t count, FILE *out);

/* Reads a stand-in's contents afresh, as the kernel does when one is rewound. */
void special_rewind(const Call *call, int fd);
long write_special_text(Call *call, const Special *special, const Buffers *buffers);

#endif
