/* Which copy belongs to which file or SysV segment. A file is copied and stored once; if it is
 * mapped again after a change, only the difference is. */
#include "engine/kernel/model.h"

#include <sys/shm.h>
#include <unistd.h>

/* Unmapped copies are kept for the next process that maps them, up to this much. */
#define MAX_IDLE_BYTES (2 * GIB)
enum { MAX_IDLE_FILES = 512, NO_SEGMENT = -1 };

static Origin *add_origin(Kernel *kernel, uint64_t size, const char *name)
{
    uint64_t id = kernel->next_file_id++;
    if (emit(kernel,
             &(Record){
                 .kind = RECORD_FILE, .file = {id, size}, .data = name, .size = strlen(name)}) < 0)
        return NULL;
    VECTOR_PUSH(kernel->origins, (Origin){.copy = memory_file(&kernel->engine->memory, id),
                                          .fd = -1,
                                          .segment = NO_SEGMENT,
                                          .baseline = -1});
    return &VECTOR_LAST(kernel->origins);
}

static Origin *find_inode(const Kernel *kernel, dev_t device, ino_t inode)
{
    VECTOR_EACH (origin, kernel->origins)
        if (origin->stamp.st_ino == inode && origin->stamp.st_dev == device &&
            S_ISREG(origin->stamp.st_mode))
            return origin;
    return NULL;
}

Origin *origin_by_inode(const Kernel *kernel, dev_t device, ino_t inode)
{
    Origin *origin = find_inode(kernel, device, inode);
    return origin && origin->fd >= 0 ? origin : NULL;
}

Origin *origin_by_copy(const Kernel *kernel, const MappedFile *copy)
{
    VECTOR_EACH (origin, kernel->origins)
        if (origin->copy == copy)
            return origin;
    return NULL;
}

/* A change within one step of the file system's clock leaves the stamp as it was. */
static bool stamp_holds(Origin *origin, const struct stat *status)
{
    enum { COARSEST_STEP_SECONDS = 2 };
    bool holds = origin->stamp_is_settled && origin->stamp.st_size == status->st_size &&
                 origin->stamp.st_ctim.tv_sec == status->st_ctim.tv_sec &&
                 origin->stamp.st_ctim.tv_nsec == status->st_ctim.tv_nsec;
    origin->stamp = *status;
    origin->stamp_is_settled = time(NULL) - status->st_ctim.tv_sec > COARSEST_STEP_SECONDS;
    return holds;
}

static Origin *add_file_origin(Kernel *kernel, int fd, uint64_t size)
{
    char *link = format_text("/proc/self/fd/%d", fd);
    char name[PATH_MAX] = "";
    must(readlink(link, name, sizeof name - 1), "name a mapped file");
    free(link);
    Origin *origin = add_origin(kernel, size, name);
    if (!origin)
        fail("cannot hold a copy of %s", name);
    return origin;
}

MappedFile *origin_of_file(Kernel *kernel, int fd, bool writable)
{
    struct stat status;
    must(fstat(fd, &status), "examine a mapped file");
    Origin *origin = find_inode(kernel, status.st_dev, status.st_ino);
    bool is_new = !origin;
    if (is_new)
        origin = add_file_origin(kernel, fd, (uint64_t)status.st_size);
    bool was_mapped = origin->fd >= 0;
    if (was_mapped && (!writable || origin->baseline >= 0)) {
        close(fd);
    } else { /* like a real mapping, we hold the file open */
        if (was_mapped)
            close(origin->fd);
        origin->fd = fd;
    }
    bool unchanged = stamp_holds(origin, &status);
    if (is_new)
        origin_copy_in(kernel, origin);
    else /* once the program can write to the copy, it no longer follows the outside */
        origin_pull(kernel, origin,
                    unchanged || origin->baseline >= 0 ? (Range){0, 0} : WHOLE_FILE);
    if (writable && origin->baseline < 0)
        origin_keep_baseline(kernel, origin);
    return origin->copy;
}

MappedFile *origin_of_segment(Kernel *kernel, int segment, int flags, long *error)
{
    struct shmid_ds status = {0};
    uint8_t *attached = shmat(segment, NULL, flags & SHM_RDONLY);
    *error = (intptr_t)attached == -1 || shmctl(segment, IPC_STAT, &status) < 0 ? -errno : 0;
    if (*error)
        return NULL;
    Origin *origin = NULL;
    VECTOR_EACH (known, kernel->origins)
        if (known->segment == segment)
            origin = known;
    bool writable = !(flags & SHM_RDONLY);
    if (origin) {
        shmdt(writable ? origin->attached : attached);
        origin->attached = writable ? attached : origin->attached;
    } else {
        char name[32];
        snprintf(name, sizeof name, "/SYSV%08x", (unsigned)status.shm_perm.__key);
        origin =
            add_origin(kernel, align_up(status.shm_segsz, kernel->engine->memory.page_size), name);
        if (!origin)
            fail("cannot hold a copy of SysV segment %d", segment);
        origin->segment = segment;
        origin->attached = attached;
        origin_copy_in(kernel, origin);
    }
    if (writable && origin->baseline < 0)
        origin_keep_baseline(kernel, origin);
    return origin->copy;
}

MappedFile *origin_of_nothing(Kernel *kernel, uint64_t size)
{
    const Origin *origin = add_origin(kernel, size, "/dev/zero");
    return origin ? origin->copy : NULL;
}

/* Returns whether the copy is worth keeping. */
static bool let_go(Kernel *kernel, Origin *origin)
{
    struct stat status;
    struct shmid_ds segment;
    bool lives_on = origin->attached
                        ? shmctl(origin->segment, IPC_STAT, &segment) == 0 &&
                              (!(segment.shm_perm.mode & SHM_DEST) || segment.shm_nattch > 1)
                        : origin->fd >= 0;
    if (lives_on)
        origin_push(kernel, origin, WHOLE_FILE);
    bool keep = origin->fd >= 0 && fstat(origin->fd, &status) == 0 && status.st_nlink;
    if (origin->baseline >= 0) {
        close(origin->baseline);
        origin->stamp_is_settled = origin->cut_off = false;
    }
    if (origin->attached)
        shmdt(origin->attached);
    if (origin->fd >= 0) {
        close(origin->fd);
        retry_later(kernel, WAIT_FILE_LOCK);
    }
    origin->fd = origin->baseline = -1;
    return keep;
}

void origins_review(Kernel *kernel)
{
    Memory *memory = &kernel->engine->memory;
    memory_mark_mapped_files(memory);
    uint64_t idle_bytes = 0;
    size_t idle_files = 0;
    for (size_t i = kernel->origins.count; i-- > 0;) {
        Origin *origin = &kernel->origins.items[i];
        if (origin->copy->is_mapped)
            continue;
        bool was_idle = origin->fd < 0 && S_ISREG(origin->stamp.st_mode);
        if ((was_idle || let_go(kernel, origin)) && idle_files < MAX_IDLE_FILES &&
            idle_bytes + origin->copy->size <= MAX_IDLE_BYTES) {
            idle_bytes += origin->copy->size;
            idle_files++;
            continue;
        }
        origin_finish_storing(kernel, origin);
        emit(kernel, &(Record){.kind = RECORD_FILE_DROP, .file.id = origin->copy->id});
        VECTOR_REMOVE(kernel->origins, i);
    }
}
