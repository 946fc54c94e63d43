/* SysV IPC. Semaphores and queues are the real kernel's, asked without waiting; a segment is
 * mapped through a copy, like a shared file. */
#include "engine/kernel/handlers.h"

#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>

enum { MAX_OPERATIONS = 4096, COMMAND_MASK = 0xff };

static long wait_for_ipc(Call *call, uint64_t timeout)
{
    return call_block(call, (Wait){WAIT_IPC, (uint32_t)call->argument[0],
                                   call_deadline(call, timeout), RESTART_NEVER, false});
}

/* A wait that finds its id gone has seen it removed. */
static long finish(Call *call, long result)
{
    if (result >= 0)
        retry_later(call->kernel, WAIT_IPC);
    return result == -EINVAL && call->progress->resumed ? -EIDRM : result;
}

long do_semop(Call *call)
{
    uint32_t count = (uint32_t)call->argument[2];
    uint64_t timeout = NEVER;
    if (count > MAX_OPERATIONS)
        return -E2BIG;
    Scratch copy = call_scratch(call, NULL, count * sizeof(struct sembuf));
    if (!call_read(call, call->argument[1], copy.local, count * sizeof(struct sembuf)))
        return -EFAULT;
    long result = call->entry.variant == IPC_TIMED && call->argument[3]
                      ? read_timespec(call, call->argument[3], &timeout)
                      : 0;
    if (result < 0)
        return result;
    bool may_wait = false;
    for (const struct sembuf *operation = copy.local;
         operation < (struct sembuf *)copy.local + count; operation++)
        may_wait |= operation->sem_op <= 0 && !(operation->sem_flg & IPC_NOWAIT);
    for (struct sembuf *operation = copy.local; operation < (struct sembuf *)copy.local + count;
         operation++)
        operation->sem_flg |= IPC_NOWAIT;
    result =
        tracee_call(call->tracee, CALL(call->number, call->argument[0], copy.remote, count, 0));
    if (result == -EAGAIN && may_wait && timeout && !call->progress->timed_out)
        return wait_for_ipc(call, timeout);
    return finish(call, result);
}

long do_message(Call *call)
{
    bool receives = call->entry.variant == MESSAGE_RECEIVE;
    uint64_t *flags = &call->argument[receives ? 4 : 3];
    bool may_wait = !(*flags & IPC_NOWAIT);
    *flags |= IPC_NOWAIT;
    long result = receives
                      ? pass_with_output(call, 1, saturating_add(sizeof(long), call->argument[2]))
                      : pass(call);
    if (may_wait && result == (receives ? -ENOMSG : -EAGAIN))
        return wait_for_ipc(call, NEVER);
    return finish(call, result);
}

/* The commands that read a status or the limits all write less than this. */
enum { LARGEST_ANSWER = 128 };
_Static_assert(sizeof(struct semid_ds) <= LARGEST_ANSWER &&
                   sizeof(struct msqid_ds) <= LARGEST_ANSWER &&
                   sizeof(struct shmid_ds) <= LARGEST_ANSWER,
               "an IPC status must be recorded whole");

long do_semctl(Call *call)
{
    int command = (int)call->argument[2] & COMMAND_MASK;
    uint64_t size =
        command == IPC_SET || command == SETVAL || command == SETALL ? 0 : LARGEST_ANSWER;
    struct semid_ds set;
    if (command == GETALL && semctl((int)call->argument[0], 0, IPC_STAT, &set) == 0)
        size = set.sem_nsems * sizeof(unsigned short);
    if (command == IPC_RMID || command == GETVAL || command == GETPID || command == GETNCNT ||
        command == GETZCNT)
        size = 0;
    long result = finish(call, pass_with_output(call, 3, size));
    return command == GETPID && result > 0 ? virtual_pid(call->kernel, (pid_t)result) : result;
}

static long control(Call *call, int command)
{
    bool writes =
        command != IPC_RMID && command != IPC_SET && command != SHM_LOCK && command != SHM_UNLOCK;
    return finish(call, pass_with_output(call, 2, writes ? LARGEST_ANSWER : 0));
}

long do_msgctl(Call *call)
{
    int command = (int)call->argument[1] & COMMAND_MASK;
    long result = command == MSG_STAT || command == MSG_INFO
                      ? pass_with_output(call, 2, LARGEST_ANSWER)
                      : control(call, command);
    if (result == 0 && command == IPC_STAT) {
        translate_pid_at(call, call->argument[2] + offsetof(struct msqid_ds, msg_lspid));
        translate_pid_at(call, call->argument[2] + offsetof(struct msqid_ds, msg_lrpid));
    }
    return result;
}

/* The real kernel counts our one attachment instead of the program's. */
static void count_attachments(const Call *call, uint64_t address)
{
    shmatt_t count;
    VECTOR_EACH (origin, call->kernel->origins) {
        if (origin->segment != (int)call->argument[0] || !READ_VALUE(call, address, count))
            continue;
        count--;
        VECTOR_EACH (space, call->space->memory->spaces)
            VECTOR_EACH (region, (*space)->regions)
                count += region->file == origin->copy && region->offset == 0;
        REPLY(call, address, count, 0);
    }
}

long do_shmctl(Call *call)
{
    int command = (int)call->argument[1] & COMMAND_MASK;
    long result = control(call, command);
    if (result == 0 && command == IPC_STAT) {
        translate_pid_at(call, call->argument[2] + offsetof(struct shmid_ds, shm_cpid));
        count_attachments(call, call->argument[2] + offsetof(struct shmid_ds, shm_nattch));
    }
    return result;
}

long do_shmat(Call *call)
{
    int flags = (int)call->argument[2];
    uint64_t start = flags & SHM_RND ? align_down(call->argument[1], call->space->memory->page_size)
                                     : call->argument[1];
    long result;
    MappedFile *copy = origin_of_segment(call->kernel, (int)call->argument[0], flags, &result);
    if (!copy)
        return result;
    start = start ? start : regions_find_room(call->space, copy->size);
    Region region = {
        start,
        start + copy->size,
        PROT_READ | (flags & SHM_RDONLY ? 0 : PROT_WRITE) | (flags & SHM_EXEC ? PROT_EXEC : 0),
        MAPPING_SHARED | MAPPING_SYSV | (flags & SHM_RDONLY ? MAPPING_NEVER_WRITABLE : 0),
        copy,
        0};
    bool fits = flags & SHM_REMAP || range_is_free(call->space, (Range){region.start, region.end});
    result = fits ? emit_mapping(call->kernel, call->task, &region) : -EINVAL;
    origins_review(call->kernel);
    return result < 0 ? result : (long)start;
}

long do_shmdt(Call *call)
{
    const Region *first = region_at(call->space, call->argument[0]);
    if (!first || !(first->flags & MAPPING_SYSV) || first->start != call->argument[0] ||
        first->offset)
        return -EINVAL;
    Range range = {first->start, first->start + first->file->size};
    uint64_t end = first->end;
    EACH_REGION (region, call->space, range)
        if (region->file == first->file && region->start == end)
            end = region->end;
    return unmap_range(call, (Range){range.start, smaller(end, range.end)});
}
