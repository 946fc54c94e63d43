/* What the model knows of each descriptor. Most is looked up at first use and forgotten at close;
 * only what cannot be looked up is followed through dup and fork. */
#include "engine/kernel/handlers.h"

#include <fcntl.h>
#include <linux/close_range.h>
#include <linux/major.h>
#include <sys/eventfd.h>
#include <sys/sysmacros.h>
#include <unistd.h>

static bool look_up(const Group *group, int fd, struct stat *status)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", group->real, fd);
    if (stat(path, status) == 0)
        return true;
    /* A process that has changed its user may hide its /proc entries from us. */
    Tracee *tracee = &group->process->tracee;
    if (errno == ENOENT || !tracee->window)
        return false;
    Scratch answer = window_scratch(tracee->window, NULL, sizeof *status);
    bool found = tracee_call(tracee, CALL(SYS_fstat, fd, answer.remote)) == 0;
    memcpy(status, answer.local, sizeof *status);
    return found;
}

static DescriptorKind kind_of(const struct stat *status)
{
    enum { RANDOM_MINOR = 8, URANDOM_MINOR = 9 };
    unsigned device_class = major(status->st_rdev);
    if (S_ISREG(status->st_mode))
        return FD_FILE;
    if (S_ISFIFO(status->st_mode))
        return FD_PIPE;
    if (S_ISSOCK(status->st_mode))
        return FD_SOCKET;
    if (!S_ISCHR(status->st_mode))
        return status->st_mode & S_IFMT ? FD_DEVICE : FD_EVENTS;
    if (device_class == MEM_MAJOR)
        return minor(status->st_rdev) == RANDOM_MINOR || minor(status->st_rdev) == URANDOM_MINOR
                   ? FD_RANDOM
                   : FD_DEVICE;
    return FD_TERMINAL; /* or another device that can make a reader wait */
}

/* Opening /dev/stdout, or /dev/tty, is another way to Reprise's own output. */
static uint8_t stream_of(const Kernel *kernel, const struct stat *status, DescriptorKind kind)
{
    bool is_our_terminal = kind == FD_TERMINAL && status->st_rdev == makedev(TTYAUX_MAJOR, 0);
    for (uint8_t stream = STDOUT_FILENO;
         kind != FD_DEVICE && kind != FD_EVENTS && stream <= STDERR_FILENO; stream++) {
        const struct stat *ours = &kernel->streams[stream];
        if (is_our_terminal ? isatty(stream)
                            : ours->st_dev == status->st_dev && ours->st_ino == status->st_ino)
            return stream;
    }
    return 0;
}

static Descriptor *slot(Group *group, int fd)
{
    while (group->descriptors.count <= (size_t)fd)
        VECTOR_PUSH(group->descriptors, (Descriptor){0});
    return &group->descriptors.items[fd];
}

Descriptor *descriptor(Kernel *kernel, Group *group, int fd)
{
    static Descriptor closed;
    if ((size_t)fd < group->descriptors.count && group->descriptors.items[fd].kind != FD_UNKNOWN)
        return &group->descriptors.items[fd];
    struct stat status;
    closed = (Descriptor){0};
    if (fd < 0 || !look_up(group, fd, &status))
        return &closed;
    Descriptor *entry = slot(group, fd);
    entry->kind = kind_of(&status);
    if (entry->kind == FD_FILE && status.st_dev == kernel->events_device)
        entry->kind = FD_EVENTS; /* newer kernels call these regular files */
    entry->device = status.st_dev;
    entry->inode = status.st_ino;
    entry->stream = stream_of(kernel, &status, entry->kind);
    entry->leads_outside = entry->kind == FD_TERMINAL ||
                           (entry->kind == FD_PIPE && status.st_dev != kernel->pipe_device);
    return entry;
}

int descriptor_status_flags(Kernel *kernel, Group *group, int fd)
{
    Descriptor *entry = descriptor(kernel, group, fd);
    if (entry->flags_epoch != kernel->flags_epoch)
        entry->status_flags =
            (int)tracee_call(&group->process->tracee, CALL(SYS_fcntl, fd, F_GETFL));
    entry->flags_epoch = kernel->flags_epoch;
    return entry->status_flags;
}

Special *descriptor_special(const Group *group, int fd, SpecialKind kind)
{
    Special *special =
        (size_t)fd < group->descriptors.count ? group->descriptors.items[fd].special : NULL;
    return special && special->kind == kind ? special : NULL;
}

Special *special_attach(Kernel *kernel, Group *group, int fd, SpecialKind kind, int our_fd)
{
    Special *special = allocate_zeroed(sizeof *special);
    *special = (Special){.kind = kind, .references = 1, .fd = our_fd};
    descriptor(kernel, group, fd);
    slot(group, fd)->special = special;
    return special;
}

Special *special_counter(Call *call, SpecialKind kind, int flags, long *fd)
{
    int ours = (int)must(eventfd(0, EFD_CLOEXEC | (flags & O_NONBLOCK)), "create an eventfd");
    *fd = tracee_lend_fd(call->tracee, ours, flags & O_CLOEXEC);
    if (*fd >= 0)
        return special_attach(call->kernel, call->group, (int)*fd, kind, ours);
    close(ours);
    return NULL;
}

void counter_reset(const Special *special)
{
    eventfd_t level;
    eventfd_write(special->fd, 1); /* so that the read cannot block */
    eventfd_read(special->fd, &level);
}

/* In Linux a call holds on to its file, but ours are made again by number. */
static void keep_for_blocked_calls(const Group *group, int fd)
{
    const Descriptor *entry = &group->descriptors.items[fd];
    VECTOR_EACH (each, group->tasks) {
        Task *task = *each;
        if (task->awaited_fds.count != 1 || task->wait.object != (uint64_t)fd || task->kept ||
            entry->special || (int)thread_request(task->thread).arguments[0] != fd)
            continue;
        task->kept = allocate_zeroed(sizeof *task->kept);
        *task->kept = (KeptFile){
            (int)must(fcntl(task->awaited_fds.items[0], F_DUPFD_CLOEXEC, 0), "keep a file open"),
            *entry};
    }
}

void task_drop_kept_file(Task *task)
{
    if (task->kept)
        close(task->kept->fd);
    free(task->kept);
    task->kept = NULL;
}

static void forget(Kernel *kernel, Group *group, int fd)
{
    retry_later(kernel, WAIT_FILE_LOCK);
    if ((size_t)fd >= group->descriptors.count)
        return;
    keep_for_blocked_calls(group, fd);
    Special *special = group->descriptors.items[fd].special;
    group->descriptors.items[fd] = (Descriptor){0};
    if (!special || --special->references)
        return;
    timers_remove(kernel, NULL, special, false);
    if (special->fd >= 0)
        close(special->fd);
    VECTOR_FREE(special->listing);
    free(special->path);
    free(special);
}

long call_on_kept_file(Call *call)
{
    const KeptFile *kept = call->task->kept;
    long fd = tracee_lend_fd(call->tracee, kept->fd, true);
    if (fd < 0)
        return -EBADF;
    *slot(call->group, (int)fd) = kept->entry;
    call->argument[0] = (uint64_t)fd;
    long result = call->entry.handler(call);
    *slot(call->group, (int)fd) = (Descriptor){0};
    tracee_call(call->tracee, CALL(SYS_close, fd));
    return result;
}

static dev_t device_of(int fd)
{
    struct stat status;
    must(fstat(fd, &status), "examine a descriptor");
    return status.st_dev;
}

void descriptors_start(Kernel *kernel, Group *group)
{
    int ends[2];
    must(pipe2(ends, O_CLOEXEC), "create a pipe");
    kernel->pipe_device = device_of(ends[0]);
    kernel->events_device = device_of(kernel->poller);
    close(ends[0]);
    close(ends[1]);
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) == 0) /* else it was closed, and the number is now ours */
            fstat(stream, &kernel->streams[stream]);

    Descriptors open = tracee_descriptors(&group->process->tracee);
    VECTOR_EACH (fd, open) {
        Descriptor *entry = descriptor(kernel, group, *fd);
        entry->inherited = entry->leads_outside = true;
        if (*fd == STDOUT_FILENO || *fd == STDERR_FILENO)
            entry->stream = (uint8_t)*fd;
    }
    VECTOR_FREE(open);
}

void descriptors_inherit(Group *child, const Group *parent)
{
    VECTOR_APPEND(child->descriptors, parent->descriptors.items, parent->descriptors.count);
    VECTOR_EACH (entry, child->descriptors)
        if (entry->special)
            entry->special->references++;
}

void descriptors_review(Kernel *kernel, Group *group)
{
    struct stat status;
    retry_later(kernel, WAIT_FILE_LOCK);
    for (int fd = 0; (size_t)fd < group->descriptors.count; fd++)
        if (!group->process ||
            (group->descriptors.items[fd].kind != FD_UNKNOWN && !look_up(group, fd, &status)))
            forget(kernel, group, fd);
    if (!group->process)
        VECTOR_FREE(group->descriptors);
}

long do_close(Call *call)
{
    forget(call->kernel, call->group, (int)call->argument[0]);
    return pass(call);
}

long do_close_range(Call *call)
{
    uint32_t first = (uint32_t)call->argument[0];
    uint32_t last = (uint32_t)call->argument[1];
    uint32_t ours = (uint32_t)call->tracee->channel;
    uint64_t flags = call->argument[2] & ~(uint64_t)CLOSE_RANGE_UNSHARE;
    long result = first > last ? -EINVAL : 0;
    if (result == 0 && first < ours)
        result =
            tracee_call(call->tracee, CALL(SYS_close_range, first, smaller(last, ours - 1), flags));
    if (result == 0 && last > ours)
        result =
            tracee_call(call->tracee, CALL(SYS_close_range, larger(first, ours + 1), last, flags));
    descriptors_review(call->kernel, call->group);
    return result;
}

long do_dup(Call *call)
{
    int old = (int)call->argument[0];
    Descriptor copy = *descriptor(call->kernel, call->group, old);
    long fd = pass(call);
    if (fd < 0 || fd == old)
        return fd;
    if (copy.special)
        copy.special->references++;
    forget(call->kernel, call->group, (int)fd);
    *slot(call->group, (int)fd) = copy;
    return fd;
}

long do_dup_to(Call *call)
{
    Tracee *tracee = call->tracee;
    if ((int)call->argument[1] == tracee->channel) { /* the program wants our number */
        long moved =
            tracee_call(tracee, CALL(SYS_fcntl, tracee->channel, F_DUPFD, tracee->channel / 2));
        if (moved < 0)
            return moved;
        tracee_call(tracee, CALL(SYS_close, tracee->channel));
        tracee->channel = (int)moved;
    }
    return do_dup(call);
}
