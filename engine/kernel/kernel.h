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

void kernel_handle_stop(Kernel *kernel, Thread *thread, const Stop *stop);

/* Between turns: fires timers and looks outside. If `idle`, first lets some time pass. */
void kernel_poll(Kernel *kernel, bool idle);

/* The thread, if it can run. If it cannot, the `ready` hook will be called when it can again. */
Thread *kernel_claim(Kernel *kernel, int32_t id);

/* How long the thread can run before a timer needs attention. */
uint64_t kernel_ticks_until_due(const Kernel *kernel, const Thread *thread);

/* True once no process is left; gives the first one's wait status. */
bool kernel_finished(const Kernel *kernel, int *status);

#endif
