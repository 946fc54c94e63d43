/* Futexes, after futex(2) and the kernel's Documentation/locking/robust-futex-ABI.rst. Only one
 * thread runs at a time, so reading a word and queueing on it are atomic for free. */
#include "engine/kernel/handlers.h"

#include <linux/futex.h>

static FutexKey key_of(const Task *task, uint64_t address, bool is_private)
{
    const Space *space = task->thread->process->space;
    const Region *region = is_private ? NULL : region_at(space, address);
    if (region && region->flags & MAPPING_SHARED)
        return (FutexKey){region->file->id, region_offset_of(region, address)};
    return (FutexKey){(uint64_t)space, address};
}

static FutexKey call_key(const Call *call, uint64_t address)
{
    return key_of(call->task, address, call->argument[1] & FUTEX_PRIVATE_FLAG);
}

/* The index of the next waiter on the key from `index` on, or the number of waiters. */
static size_t next_waiter(const Kernel *kernel, FutexKey key, size_t index)
{
    const FutexWaiter *waiters = kernel->futex_waiters.items;
    while (index < kernel->futex_waiters.count &&
           (waiters[index].key.offset != key.offset || waiters[index].key.owner != key.owner))
        index++;
    return index;
}

void futex_forget(Kernel *kernel, const Task *task)
{
    for (size_t i = kernel->futex_waiters.count; i-- > 0;)
        if (kernel->futex_waiters.items[i].task == task) {
            VECTOR_REMOVE(kernel->futex_waiters, i);
            return;
        }
}

static long wake(Kernel *kernel, FutexKey key, uint32_t bits, long most)
{
    long woken = 0;
    for (size_t i = 0;
         woken < most && (i = next_waiter(kernel, key, i)) < kernel->futex_waiters.count;) {
        const FutexWaiter *waiter = &kernel->futex_waiters.items[i];
        if (waiter->bits & bits) {
            wait_finish(kernel, waiter->task, 0);
            woken++;
        } else {
            i++;
        }
    }
    return woken;
}

/* A waiter with no bits wants a priority-inheriting lock, and no wake-up matches it. */
static long enqueue(Call *call, uint32_t bits, uint64_t timeout)
{
    uint64_t deadline = call_deadline(call, timeout);
    if (deadline <= engine_now(call->kernel->engine))
        return -ETIMEDOUT;
    Restart restart = deadline == NEVER ? RESTART_IF_ASKED : RESTART_NEVER;
    long result = call_block(call, (Wait){WAIT_FUTEX, call->argument[0], deadline,
                                          bits ? restart : RESTART_ALWAYS, false});
    if (result == CALL_BLOCKED)
        VECTOR_PUSH(call->kernel->futex_waiters,
                    (FutexWaiter){call_key(call, call->argument[0]), bits, call->task});
    return result;
}

static long read_timeout(const Call *call, int operation, uint64_t *timeout)
{
    *timeout = NEVER;
    long error = call->argument[3] ? read_timespec(call, call->argument[3], timeout) : 0;
    bool is_real = call->argument[1] & FUTEX_CLOCK_REALTIME || operation == FUTEX_LOCK_PI;
    if (!error && operation != FUTEX_WAIT)
        *timeout =
            time_until(call->kernel, (Clock){is_real ? TIME_REAL : TIME_MONOTONIC, 0}, *timeout);
    return error;
}

static long wait_on(Call *call, int operation)
{
    uint32_t bits = operation == FUTEX_WAIT ? FUTEX_BITSET_MATCH_ANY : (uint32_t)call->argument[5];
    uint64_t timeout;
    long error = read_timeout(call, operation, &timeout);
    uint32_t word = (uint32_t)call->argument[2];
    if (error || !bits)
        return error ? error : -EINVAL;
    if (!call->progress->resumed && !READ_VALUE(call, call->argument[0], word))
        return -EFAULT;
    return word == (uint32_t)call->argument[2] ? enqueue(call, bits, timeout) : -EAGAIN;
}

static long wake_up(Call *call, int operation)
{
    uint32_t bits = operation == FUTEX_WAKE ? FUTEX_BITSET_MATCH_ANY : (uint32_t)call->argument[5];
    int32_t most = (int32_t)call->argument[2];
    return bits ? wake(call->kernel, call_key(call, call->argument[0]), bits, most < 1 ? 1 : most)
                : -EINVAL;
}

static long requeue(Call *call, int operation)
{
    Kernel *kernel = call->kernel;
    uint32_t word = (uint32_t)call->argument[5];
    int32_t to_move = (int32_t)call->argument[3];
    if ((int32_t)call->argument[2] < 0 || to_move < 0)
        return -EINVAL;
    if (operation == FUTEX_CMP_REQUEUE && !READ_VALUE(call, call->argument[0], word))
        return -EFAULT;
    if (word != (uint32_t)call->argument[5])
        return -EAGAIN;
    FutexKey from = call_key(call, call->argument[0]);
    long count = wake(kernel, from, FUTEX_BITSET_MATCH_ANY, (int32_t)call->argument[2]);
    for (size_t i = 0;
         to_move-- > 0 && (i = next_waiter(kernel, from, i)) < kernel->futex_waiters.count; count++)
        kernel->futex_waiters.items[i++].key = call_key(call, call->argument[4]);
    return count;
}

static long wake_and_operate(Call *call, int operation)
{
    (void)operation;
    uint32_t code = (uint32_t)call->argument[5];
    uint32_t change = code >> 28 & 7;
    uint32_t comparison = code >> 24 & 15;
    uint32_t operand = (uint32_t)((int32_t)(code << 8) >> 20);
    int32_t limit = (int32_t)(code << 20) >> 20;
    if (code >> 28 & FUTEX_OP_OPARG_SHIFT)
        operand = 1U << (operand & 31);
    int32_t old;
    if (!READ_VALUE(call, call->argument[4], old))
        return -EFAULT;
    uint32_t bits = (uint32_t)old;
    const uint32_t changed[] = {operand, bits + operand, bits | operand, bits & ~operand,
                                bits ^ operand};
    const bool holds[] = {old == limit, old != limit,  (old < limit),
                          old <= limit, (old > limit), old >= limit};
    if (change >= COUNT_OF(changed) || comparison >= COUNT_OF(holds))
        return -ENOSYS;
    if (REPLY(call, call->argument[4], changed[change], 0) < 0)
        return -EFAULT;
    long count = wake_up(call, FUTEX_WAKE);
    if (holds[comparison])
        count += wake(call->kernel, call_key(call, call->argument[4]), FUTEX_BITSET_MATCH_ANY,
                      (long)larger((uint32_t)call->argument[3], 1));
    return count;
}

static long lock(Call *call, int operation)
{
    uint32_t word;
    uint64_t timeout = 0;
    long error = operation == FUTEX_TRYLOCK_PI ? 0 : read_timeout(call, operation, &timeout);
    if (error || !READ_VALUE(call, call->argument[0], word))
        return error ? error : -EFAULT;
    int32_t owner = (int32_t)(word & FUTEX_TID_MASK);
    if (owner == call->task->id)
        return -EDEADLK;
    if (owner && !task_by_id(call->kernel, owner))
        return -ESRCH;
    word |= owner ? FUTEX_WAITERS : (uint32_t)call->task->id;
    long result = REPLY(call, call->argument[0], word, 0);
    if (result < 0 || !owner)
        return result;
    return operation == FUTEX_TRYLOCK_PI ? -EAGAIN : enqueue(call, 0, timeout);
}

/* Gives a priority-inheriting lock to its first waiter, or to nobody. */
static bool hand_over(Kernel *kernel, const Task *owner, uint64_t address, FutexKey key,
                      uint32_t flags)
{
    size_t index = next_waiter(kernel, key, 0);
    Task *heir =
        index < kernel->futex_waiters.count ? kernel->futex_waiters.items[index].task : NULL;
    uint32_t word = flags | (heir ? (uint32_t)heir->id | FUTEX_WAITERS : 0);
    if (!task_write(kernel, owner, address, &word, sizeof word))
        return false;
    if (heir)
        wait_finish(kernel, heir, 0);
    return true;
}

static long unlock(Call *call, int operation)
{
    (void)operation;
    uint32_t word;
    if (!READ_VALUE(call, call->argument[0], word))
        return -EFAULT;
    if ((int32_t)(word & FUTEX_TID_MASK) != call->task->id)
        return -EPERM;
    return hand_over(call->kernel, call->task, call->argument[0], call_key(call, call->argument[0]),
                     0)
               ? 0
               : -EFAULT;
}

long do_futex(Call *call)
{
    static long (*const operations[])(Call *, int) = {[FUTEX_WAIT] = wait_on,
                                                      [FUTEX_WAIT_BITSET] = wait_on,
                                                      [FUTEX_WAKE] = wake_up,
                                                      [FUTEX_WAKE_BITSET] = wake_up,
                                                      [FUTEX_REQUEUE] = requeue,
                                                      [FUTEX_CMP_REQUEUE] = requeue,
                                                      [FUTEX_WAKE_OP] = wake_and_operate,
                                                      [FUTEX_LOCK_PI] = lock,
                                                      [FUTEX_LOCK_PI2] = lock,
                                                      [FUTEX_TRYLOCK_PI] = lock,
                                                      [FUTEX_UNLOCK_PI] = unlock};
    uint32_t operation = (uint32_t)call->argument[1] & (uint32_t)FUTEX_CMD_MASK;
    if (operation >= COUNT_OF(operations) || !operations[operation])
        return call_unsupported(call, "operation", operation, -ENOSYS);
    if (call->argument[0] % sizeof(uint32_t))
        return -EINVAL;
    return call->progress->timed_out ? -ETIMEDOUT : operations[operation](call, (int)operation);
}

/* The low bit of an entry marks a priority-inheriting lock. */
static void release_robust(Kernel *kernel, const Task *task, uint64_t entry, long offset)
{
    uint64_t address = (entry & ~(uint64_t)1) + (uint64_t)offset;
    FutexKey key = key_of(task, address, false);
    uint32_t word;
    if (!space_read(task->thread->process->space, address, &word, sizeof word))
        return;
    bool owned = (int32_t)(word & FUTEX_TID_MASK) == task->id;
    if (owned && entry & 1) {
        hand_over(kernel, task, address, key, FUTEX_OWNER_DIED);
        return;
    }
    uint32_t abandoned = (word & FUTEX_WAITERS) | FUTEX_OWNER_DIED;
    if (owned)
        task_write(kernel, task, address, &abandoned, sizeof abandoned);
    if (owned || !word) /* it may have died between unlocking and waking */
        wake(kernel, key, FUTEX_BITSET_MATCH_ANY, 1);
}

void futex_release_all(Kernel *kernel, Task *task)
{
    const Space *space = task->thread->process->space;
    struct robust_list_head head;
    if (task->robust_list && space_read(space, task->robust_list, &head, sizeof head)) {
        uint64_t entry = (uint64_t)head.list.next;
        for (int left = ROBUST_LIST_LIMIT; left > 0 && entry != task->robust_list; left--) {
            release_robust(kernel, task, entry, head.futex_offset);
            if (!space_read(space, entry & ~(uint64_t)1, &entry, sizeof entry))
                break;
        }
        if (head.list_op_pending)
            release_robust(kernel, task, (uint64_t)head.list_op_pending, head.futex_offset);
    }
    const uint32_t zero = 0;
    if (task->clear_tid && task_write(kernel, task, task->clear_tid, &zero, sizeof zero))
        wake(kernel, key_of(task, task->clear_tid, false), FUTEX_BITSET_MATCH_ANY, 1);
    task->robust_list = task->clear_tid = 0;
}

void futex_release_group(Kernel *kernel, const Group *group)
{
    VECTOR_EACH (task, group->tasks) {
        wait_clear(kernel, *task);
        (*task)->clear_tid = 0; /* nobody is left to join it, and a core is to show it alive */
    }
    VECTOR_EACH (task, group->tasks)
        futex_release_all(kernel, *task);
}

long do_set_tid_address(Call *call)
{
    call->task->clear_tid = call->argument[0];
    return call->task->id;
}

long do_set_robust_list(Call *call)
{
    if (call->argument[1] != sizeof(struct robust_list_head))
        return -EINVAL;
    call->task->robust_list = call->argument[0];
    return 0;
}

long do_get_robust_list(Call *call)
{
    int32_t id = (int32_t)call->argument[0];
    const Task *task = id ? task_by_id(call->kernel, id) : call->task;
    const size_t size = sizeof(struct robust_list_head);
    if (!task)
        return -ESRCH;
    return REPLY(call, call->argument[1], task->robust_list,
                 REPLY(call, call->argument[2], size, 0));
}
