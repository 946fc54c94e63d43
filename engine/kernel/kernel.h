/* The kernel as the recorded program sees it. It turns each stop into effects, which it applies
 * and writes to the trace, and says which threads have become ready. Replay needs none of it. */
#ifndef ENGINE_KERNEL_KERNEL_H
#define ENGINE_KERNEL_KERNEL_H

#include "engine/engine.h"

typedef struct Kernel Kernel;

/* How the kernel talks to whoever schedules. */
typedef struct {
    void *context;
    void (*ready)(void *context, int32_t thread, bool timed_out);
    uint64_t (*delay_sampler)(void *context, uint64_t interval);
    void (*observe)(void *context, const Record *record); /* each one that goes to the trace */
    /* The program has made or changed a file, a port or an IPC object that others could use too.
     * Null unless the run is one of a search, which leaves shared class caches as they were. */
    void (*claim)(void *context, const char *name);
    /* The file to open or execute instead, as a new string, or null. May be null itself. */
    char *(*redirect)(void *context, const Process *process, const char *path, bool is_exec);
} KernelHooks;

/* What the program inherits from Reprise's caller. Take it before changing any of it. */
typedef struct {
    uint64_t ignored_signals;
    uint64_t blocked_signals;
} Inheritance;

Inheritance kernel_inheritance(void);

/* The first process's id, and the clocks' first readings. */
void kernel_choose_origin(TraceHeader *header);

/* Loads the command, whose process is fresh from exec. */
Kernel *kernel_start(Engine *engine, TraceWriter *trace, const TraceHeader *header,
                     const Inheritance *inheritance, KernelHooks hooks);
void kernel_destroy(Kernel *kernel);

/* From now on, the trace gets digests of the program's memory at intervals. */
void kernel_use_checksums(Kernel *kernel);

void kernel_handle_stop(Kernel *kernel, Thread *thread, const Stop *stop);

/* Between turns: fires timers and looks outside. */
void kernel_poll(Kernel *kernel);

/* When no thread is ready: lets some time pass, at most this much, and then polls. */
void kernel_idle(Kernel *kernel, uint64_t longest);

/* Writes a record without applying it: the real kernel has done it, or there is nothing to do. */
void journal(Kernel *kernel, const Record *record);

/* As if it came from outside. The process's id will do as well as a thread's. */
void kernel_signal(Kernel *kernel, int32_t id, int number);

/* The thread, if it can run. If it cannot, the `ready` hook will be called when it can again. */
Thread *kernel_claim(Kernel *kernel, int32_t id);

/* The same, with no promise. */
Thread *kernel_runnable(const Kernel *kernel, int32_t id);

/* Fills in what the runtime may do in a relay, and adds waiting threads. False if it may not. */
bool kernel_grant_relay(Kernel *kernel, Team *team);

/* How long the thread can run before a timer needs attention. */
uint64_t kernel_ticks_until_due(const Kernel *kernel, const Thread *thread);

/* Nanoseconds until a thread's timeout or a timer is due, if nothing runs; or NEVER. */
uint64_t kernel_next_timeout(const Kernel *kernel, bool with_jvms_own);

/* If a profiling timer is counting the thread's time, has it use up what is left. */
void kernel_hasten_sample(Kernel *kernel, const Thread *thread);

/* Whether a timer is set to go off just once, as an alarm is. */
bool kernel_has_alarm(const Kernel *kernel);

/* Whether runs can start from copies of the program as it is: it is one process, and has made
 * nothing outside itself that one run could change for the next. */
bool kernel_can_branch(Kernel *kernel);

/* Whether a thread has stopped at a call after which that may no longer be so. */
bool kernel_may_reach_outside(const Thread *thread, const Stop *stop);

/* A snapshot would hold its locks on the files that JVMs share for ever. */
void kernel_drop_locks(Kernel *kernel);

/* In such a run, once the engine has its copy. */
void kernel_branch(Kernel *kernel);

/* Marks a branch in the trace. The virtual clock's randomness comes from this seed from now on. */
void kernel_reseed(Kernel *kernel, uint64_t seed, const char *policy);

/* Brings the virtual clock up to a time, if it is behind. A rate of 0 is its usual one. */
void kernel_set_clock(Kernel *kernel, uint64_t time, uint64_t rate);

/* Whether a file is an OpenJ9 shared class cache, or one of its control files. */
bool path_is_class_cache(const char *path);

/* True once no process is left; gives the first one's wait status. */
bool kernel_finished(const Kernel *kernel, int *status);

#endif
