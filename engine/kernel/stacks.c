/* The stacks of a failed run go into its trace, so that reading them takes no replay and no machine
 * of the same ISA. A run that does not fail never gets past the tests in stacks_at_exit. */
#include "engine/kernel/model.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/wait.h>

static bool has_existed(const Kernel *kernel, int64_t id)
{
    return id >= kernel->first_id && id < kernel->next_id;
}

/* A futex has no type, but ours are unusual ids to find by chance where glibc keeps an owner. */
static Blocker futex_blocker(const Kernel *kernel, const Task *task)
{
    enum { LOCKED_WITH_WAITERS = 2 };
    const Space *space = task->thread->process->space;
    uint64_t address = task->wait.object;
    pthread_mutex_t mutex = {0};
    space_read(space, address, &mutex, offsetof(pthread_mutex_t, __data.__kind));
    int holder = mutex.__data.__lock == LOCKED_WITH_WAITERS ? mutex.__data.__owner
                                                            : mutex.__data.__lock & FUTEX_TID_MASK;
    const Task *other = task_by_id(kernel, holder);
    if (other && other->clear_tid == address)
        return (Blocker){.kind = BLOCKER_JOIN, .object = address, .owner = (uint64_t)holder};
    if (has_existed(kernel, holder))
        return (Blocker){.kind = BLOCKER_MUTEX, .object = address, .owner = (uint64_t)holder};

    static const size_t futexes[] = {offsetof(pthread_rwlock_t, __data.__wrphase_futex),
                                     offsetof(pthread_rwlock_t, __data.__writers_futex)};
    for (size_t i = 0; i < COUNT_OF(futexes); i++) {
        pthread_rwlock_t lock;
        if (space_read(space, address - futexes[i], &lock, sizeof lock) &&
            has_existed(kernel, lock.__data.__cur_writer) && !lock.__data.__pad3 &&
            !lock.__data.__pad4 && lock.__data.__wrphase_futex & 1 &&
            lock.__data.__writers_futex & 1)
            return (Blocker){.kind = BLOCKER_RWLOCK,
                             .object = address - futexes[i],
                             .owner = (uint64_t)lock.__data.__cur_writer};
    }
    return (Blocker){0};
}

static Blocker native_blocker(const Kernel *kernel, const Task *task)
{
    Blocker blocker = task->wait.kind == WAIT_FUTEX ? futex_blocker(kernel, task) : (Blocker){0};
    blocker.is_abandoned = blocker.owner && !task_by_id(kernel, (int64_t)blocker.owner);
    Place variable = symbols_address(kernel->symbols, task->thread->process, blocker.object);
    if (blocker.kind && *variable.name)
        snprintf(blocker.name, sizeof blocker.name, variable.offset ? "%.128s+%#lx" : "%.128s",
                 variable.name, variable.offset);
    return blocker;
}

typedef struct {
    Kernel *kernel;
    const Task *last; /* the one that ends the process, or null */
} Occasion;

static void note_activity(void *context, const Thread *thread, const Activity *activity)
{
    const Occasion *occasion = context;
    Kernel *kernel = occasion->kernel;
    const Task *task = task_by_id(kernel, thread->id);
    uint64_t id = (uint64_t)thread->id;
    journal(kernel, &(Record){.kind = RECORD_STACK,
                              .thread = id,
                              .stack = {task == occasion->last, activity->is_cut},
                              .data = activity->java_name,
                              .size = strlen(activity->java_name)});
    VECTOR_EACH (place, activity->stack) {
        char text[sizeof *place];
        Record frame = place_to_record(place, id, text);
        journal(kernel, &frame);
    }
    /* A thread in a Java wait can also be stuck on one of the VM's own mutexes. */
    Blocker blocker = native_blocker(kernel, task);
    blocker = blocker.kind ? blocker : activity->blocker;
    if (blocker.kind)
        journal(kernel, &(Record){.kind = RECORD_BLOCKER,
                                  .thread = id,
                                  .blocker = {blocker.kind, blocker.object, blocker.owner,
                                              blocker.is_abandoned},
                                  .data = blocker.name,
                                  .size = strlen(blocker.name)});
}

static void note_process(Kernel *kernel, const Process *process, const Task *last)
{
    if (!kernel->symbols)
        kernel->symbols = symbols_create();
    symbols_activities(kernel->symbols, kernel->engine, process, note_activity,
                       &(Occasion){kernel, last});
}

void stacks_at_hang(Kernel *kernel)
{
    kernel->has_hung = true;
    VECTOR_EACH (process, kernel->engine->processes)
        note_process(kernel, *process, NULL);
}

/* Passing runs kill their helpers, and leave handlers by longjmp. */
static bool is_crash(const Kernel *kernel, const Group *group, int status)
{
    if (WIFSIGNALED(status))
        return signal_dumps_core(WTERMSIG(status)) || group->id == kernel->first_id;
    for (size_t i = 0; status && i < group->tasks.count; i++)
        if (task_is_faulting(group->tasks.items[i]))
            return true;
    return false;
}

void stacks_at_exit(Kernel *kernel, const Task *task, int status)
{
    if (!kernel->has_hung && is_crash(kernel, task->group, status))
        note_process(kernel, task->group->process, task);
}
