/* Opening and examining files. One whose contents we model is replaced by a memfd that holds them.
 */
#include "engine/kernel/handlers.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

/* Returns false, and changes nothing, if the real file will do. */
static bool fill_stand_in(const Kernel *kernel, const VirtualPath *path, int *fd)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    must(out ? 0 : -1, "model a file");
    bool modelled =
        path->group ? write_process_file(kernel, path, out) : write_machine_file(kernel, path, out);
    fclose(out);
    if (modelled && *fd < 0)
        *fd = (int)must(memfd_create("proc", MFD_CLOEXEC), "model a file");
    if (modelled)
        must(ftruncate(*fd, 0) < 0 ? -1 : pwrite(*fd, text, size, 0), "model a file");
    free(text);
    return modelled;
}

void special_rewind(const Call *call, int fd)
{
    Special *text = descriptor_special(call->group, fd, SPECIAL_TEXT);
    Special *directory = descriptor_special(call->group, fd, SPECIAL_DIRECTORY);
    VirtualPath path;
    if (text && path_of_special(call, text, &path))
        fill_stand_in(call->kernel, &path, &text->fd);
    if (directory)
        directory->value = directory->listing.count = 0;
}

long do_lseek(Call *call)
{
    if (call->argument[1] == 0 && (int)call->argument[2] == SEEK_SET)
        special_rewind(call, (int)call->argument[0]);
    relay_note_use(call);
    return pass(call);
}

/* Of the files that we model, only a thread's name can be written. */
long write_special_text(Call *call, const Special *special, const Buffers *buffers)
{
    VirtualPath path;
    char name[THREAD_NAME_SIZE] = "";
    if (!path_of_special(call, special, &path) || !path.task || strcmp(path.rest, "comm") != 0 ||
        !buffers->count)
        return -EINVAL;
    if (!call_read(call, (uint64_t)buffers->items[0].iov_base, name,
                   smaller(buffers->items[0].iov_len, sizeof name - 1)))
        return -EFAULT;
    task_rename(call->kernel, path.task, name);
    return (long)buffers->items[0].iov_len;
}

static long open_virtual(Call *call, const VirtualPath *path, int flags)
{
    /* Reads there would show our pages, and writes would go unrecorded. */
    if (path->group && strcmp(path->rest, "mem") == 0)
        return call_unsupported(call, "of /proc/PID/mem with flags", (uint32_t)flags, -EACCES);
    long fd = pass(call);
    int stand_in = -1;
    Special *special = NULL;
    if (fd >= 0 && descriptor(call->kernel, call->group, (int)fd)->kind == FD_DEVICE) {
        special = special_attach(call->kernel, call->group, (int)fd, SPECIAL_DIRECTORY, -1);
    } else if (fd >= 0 && !(flags & O_PATH) && fill_stand_in(call->kernel, path, &stand_in)) {
        tracee_queue(call->tracee, CALL(SYS_close, fd));
        fd = tracee_lend_fd(call->tracee, stand_in, flags & O_CLOEXEC);
        if (fd >= 0)
            special = special_attach(call->kernel, call->group, (int)fd, SPECIAL_TEXT, stand_in);
        else
            close(stand_in);
    }
    if (special)
        special->path = format_text("%s", path->path);
    return fd;
}

static bool names_fifo(const Call *call, int directory, uint64_t address)
{
    char given[PATH_MAX];
    if (!call_read_string(call, address, given, sizeof given))
        return false;
    pid_t pid = call->group->real;
    char *path = given[0] == '/' || directory == AT_FDCWD
                     ? format_text("/proc/%d/%s/%s", pid, given[0] == '/' ? "root" : "cwd", given)
                     : format_text("/proc/%d/fd/%d/%s", pid, directory, given);
    struct stat status;
    bool is_fifo = stat(path, &status) == 0 && S_ISFIFO(status.st_mode) &&
                   status.st_dev != call->kernel->pipe_device;
    free(path);
    return is_fifo;
}

/* tee looks without taking; on an empty FIFO it would wait only if there is a writer. */
static bool has_had_writer(Call *call, int fd)
{
    int ours = tracee_borrow_fd(call->tracee, fd);
    int sink[2];
    must(pipe2(sink, O_CLOEXEC), "create a pipe");
    bool found = tee(ours, sink[1], 1, SPLICE_F_NONBLOCK) != 0 ||
                 poll(&(struct pollfd){ours, POLLIN, 0}, 1, 0) > 0;
    close(sink[0]);
    close(sink[1]);
    close(ours);
    return found;
}

/* Each end of a FIFO waits for the other. A reader must be open meanwhile, for a writer to find. */
static long open_fifo(Call *call, uint64_t *flags)
{
    uint64_t wanted = *flags;
    Progress *progress = call->progress;
    *flags |= O_NONBLOCK;
    long fd = progress->fd >= 0 ? progress->fd : pass(call);
    if (fd >= 0 && progress->fd < 0)
        retry_later(call->kernel, WAIT_PEER);
    if (wanted & (O_NONBLOCK | O_PATH) || (fd < 0 && fd != -ENXIO))
        return fd;
    if (fd >= 0 && ((wanted & O_ACCMODE) != O_RDONLY || has_had_writer(call, (int)fd))) {
        tracee_call(call->tracee, CALL(SYS_fcntl, fd, F_SETFL, wanted));
        return fd;
    }
    progress->fd = (int)fd;
    long result = call_block(call, (Wait){.kind = WAIT_PEER});
    if (result != CALL_BLOCKED && fd >= 0)
        tracee_call(call->tracee, CALL(SYS_close, fd));
    return result;
}

static int directory_of(const Call *call)
{
    return call_find(call, ARG_DIRECTORY) == 0 ? (int)call->argument[0] : AT_FDCWD;
}

static bool resolve_argument(const Call *call, VirtualPath *path)
{
    return path_resolve(call, directory_of(call), call->argument[call_find(call, ARG_PATH)], path);
}

long do_open(Call *call)
{
    if (call->entry.variant == OPEN_CREAT) {
        memcpy(call->argument,
               (uint64_t[]){(uint64_t)AT_FDCWD, call->argument[0], O_CREAT | O_WRONLY | O_TRUNC,
                            call->argument[1]},
               4 * sizeof(uint64_t));
        call->number = SYS_openat;
        call->entry = *syscall_entry(SYS_openat);
    }
    uint64_t *path_argument = &call->argument[call_find(call, ARG_PATH)];
    uint64_t *flags = path_argument + 1;
    VirtualPath path;
    long fd;
    redirect_path(call, false);
    if (resolve_argument(call, &path))
        fd = open_virtual(call, &path, (int)*flags);
    else
        fd = names_fifo(call, directory_of(call), *path_argument) ? open_fifo(call, flags)
                                                                  : pass(call);
    if (fd >= 0)
        note_input(call->kernel, call->task, (int)fd, (*flags & O_ACCMODE) != O_RDONLY);
    if (fd >= 0)
        fd = reopen_if_class_cache(call, fd, (int)*flags);
    if (fd >= 0 && (*flags & O_ACCMODE) != O_RDONLY)
        note_opened_for_writing(call, (int)fd);
    if (fd >= 0 && *flags & O_TRUNC)
        origins_pull_sizes(call->kernel);
    return fd;
}

long do_readlink(Call *call)
{
    VirtualPath path;
    char target[64];
    int length = 0;
    bool is_virtual = resolve_argument(call, &path);
    if (is_virtual && strcmp(path.path, "/proc/self") == 0)
        length = snprintf(target, sizeof target, "%d", call->group->id);
    else if (is_virtual && strcmp(path.path, "/proc/thread-self") == 0)
        length = snprintf(target, sizeof target, "%d/task/%d", call->group->id, call->task->id);
    const uint64_t *buffer = &call->argument[call_find(call, ARG_OUT_RESULT)];
    size_t size = smaller((uint64_t)length, (uint32_t)buffer[1]);
    return size ? call_reply(call, buffer[0], target, size, (long)size) : pass(call);
}

/* Some programs count their threads from the links to /proc/self/task. */
long do_stat(Call *call)
{
    VirtualPath path;
    bool lists_tasks =
        resolve_argument(call, &path) && path.group && strcmp(path.rest, "task") == 0;
    long result = pass(call);
    if (result < 0 || !lists_tasks)
        return result;
    nlink_t links = 2 + path.group->tasks.count;
    return REPLY(call, call->argument[call_find(call, ARG_OUT)] + offsetof(struct stat, st_nlink),
                 links, 0);
}
