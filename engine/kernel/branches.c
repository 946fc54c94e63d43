/* What a run does outside itself: whether it can serve as the start of many, and whether it would
 * get in the way of another. */
#include "engine/kernel/handlers.h"

#include <fcntl.h>
#include <unistd.h>

#define DELETED " (deleted)"

/* Files that a JVM keeps for itself, and expects others to share or to leave alone: performance
 * counters, the attach API's, those behind OpenJ9's code caches, and class caches. */
bool path_is_jvms_own(const char *path)
{
    return strstr(path, "/tmp/hsperfdata_") || strstr(path, "/tmp/.com_ibm_tools_attach") ||
           strstr(path, "/omrvmem_") || strstr(path, "/javasharedresources") ||
           path_is_class_cache(path);
}

static char *path_of_descriptor(const Group *group, int fd)
{
    char *link = fd == AT_FDCWD ? format_text("/proc/%d/cwd", group->real)
                                : format_text("/proc/%d/fd/%d", group->real, fd);
    char path[PATH_MAX] = "";
    ssize_t size = readlink(link, path, sizeof path - 1);
    free(link);
    return format_text("%s", size > 0 ? path : "");
}

static bool matters_outside(const char *path)
{
    return !path_is_jvms_own(path) && strncmp(path, "/proc/", strlen("/proc/")) != 0;
}

static bool names_what_matters(const Group *group, int fd)
{
    char *path = path_of_descriptor(group, fd);
    bool matters = matters_outside(path);
    free(path);
    return matters;
}

void claim(Kernel *kernel, char *name)
{
    enum { MOST_FILES_FOLLOWED = 256 };
    bool matters = matters_outside(name);
    if (matters && !strstr(name, DELETED)) /* or it never had a name */
        kernel->hooks.claim(kernel->hooks.context, name);
    if (matters && name[0] == '/' && kernel->files_made.count < MOST_FILES_FOLLOWED) {
        VECTOR_PUSH(kernel->files_made, name);
        return;
    }
    kernel->has_made_something |= matters;
    free(name);
}

void note_opened_for_writing(Call *call, int fd)
{
    Kernel *kernel = call->kernel;
    const Descriptor *opened = kernel->hooks.claim ? descriptor(kernel, call->group, fd) : NULL;
    if (opened && opened->kind == FD_FILE && !opened->stream)
        claim(kernel, path_of_descriptor(call->group, fd));
}

static int copy_of_class_cache(Kernel *kernel, const char *path)
{
    VECTOR_EACH (known, kernel->class_caches)
        if (strcmp(known->path, path) == 0)
            return known->fd;
    struct stat status;
    int original = open(path, O_RDONLY | O_CLOEXEC);
    if (original < 0)
        return -1;
    must(fstat(original, &status), "copy a class cache");
    if (!status.st_size) { /* a new one is filled for real, for later runs to start from */
        close(original);
        VECTOR_PUSH(kernel->class_caches, (ClassCache){format_text("%s", path), -1});
        return -1;
    }
    int copy = (int)must(memfd_create(basename(path), MFD_CLOEXEC), "copy a class cache");
    must(fchmod(copy, status.st_mode) < 0 ? -1 : ftruncate(copy, status.st_size),
         "copy a class cache");
    must(copy_file_data(copy, original, (uint64_t)status.st_size), "copy a class cache");
    close(original);
    VECTOR_PUSH(kernel->class_caches, (ClassCache){format_text("%s", path), copy});
    return copy;
}

long reopen_if_class_cache(Call *call, long fd, int flags)
{
    char *path = call->kernel->hooks.claim ? path_of_descriptor(call->group, (int)fd) : NULL;
    bool is_persistent = path && path_is_class_cache(path) && strstr(basename(path), "P_");
    int copy = is_persistent ? copy_of_class_cache(call->kernel, path) : -1;
    free(path);
    if (copy < 0)
        return fd;
    char *link = format_text("/proc/self/fd/%d", copy);
    int opened =
        (int)must(open(link, (flags & O_ACCMODE) | O_CLOEXEC), "open a class cache's copy");
    free(link);
    tracee_queue(call->tracee, CALL(SYS_close, fd));
    fd = tracee_lend_fd(call->tracee, opened, flags & O_CLOEXEC);
    close(opened);
    return fd;
}

/* Of a call that names two, it is the one that is made. */
static char *last_path(const Call *call)
{
    char path[PATH_MAX] = "";
    int directory = AT_FDCWD;
    for (size_t i = 0; i < COUNT_OF(call->argument); i++)
        if (call->entry.arguments[i].kind == ARG_DIRECTORY)
            directory = (int)call->argument[i];
        else if (call->entry.arguments[i].kind == ARG_PATH &&
                 !call_read_string(call, call->argument[i], path, sizeof path))
            path[0] = '\0';
    char *base = path_of_descriptor(call->group, directory);
    char *name = path[0] == '/' ? format_text("%s", path) : format_text("%s/%s", base, path);
    free(base);
    return name;
}

long pass_making(Call *call)
{
    char *name = call->kernel->hooks.claim ? last_path(call) : NULL;
    long result = pass(call);
    if (name && result >= 0)
        claim(call->kernel, name);
    else
        free(name);
    return result;
}

/* A start-up that clears away an earlier run's files has to be part of every run. */
long pass_removing(Call *call)
{
    Kernel *kernel = call->kernel;
    char *name = kernel->hooks.claim ? last_path(call) : NULL;
    bool is_old = name && matters_outside(name);
    VECTOR_EACH (path, kernel->files_made)
        is_old = is_old && strcmp(*path, name) != 0;
    kernel->has_made_something |= is_old;
    free(name);
    return pass(call);
}

long pass_making_ipc(Call *call)
{
    /* The first byte of the key of the semaphore that OpenJ9's attach API shares among JVMs. */
    enum { ATTACH_API_PROJECT = 0xa1 };
    uint32_t key = (uint32_t)call->argument[0];
    long result = pass(call);
    if (result < 0 || !call->kernel->hooks.claim || key >> 24 == ATTACH_API_PROJECT)
        return result;
    call->kernel->has_made_something = true;
    if (key)
        claim(call->kernel, format_text("the IPC key %#x", key));
    return result;
}

bool kernel_may_reach_outside(const Thread *thread, const Stop *stop)
{
    static const char *const names[] = {
        "socket",       "pipe",   "epoll_create", "eventfd", "fork", "vfork",   "clone",
        "mkdir",        "rmdir",  "unlink",       "rename",  "link", "symlink", "creat",
        "memfd_create", "shmget", "semget",       "msgget",  NULL};
    if (stop->event.kind != RECORD_SYSCALL)
        return false;
    Request request = thread_request(thread);
    const Syscall *entry = syscall_entry(request.number);
    if (request.number == SYS_openat)
        return (request.arguments[2] & O_ACCMODE) != O_RDONLY;
    return entry && starts_with_any(entry->name, names);
}

void kernel_drop_locks(Kernel *kernel)
{
    Tracee *tracee = &kernel->groups.items[0]->process->tracee;
    const struct flock everything = {.l_type = F_UNLCK};
    Scratch lock = window_scratch(tracee->window, &everything, sizeof everything);
    Descriptors open = tracee_descriptors(tracee);
    VECTOR_EACH (fd, open)
        tracee_call(tracee, CALL(SYS_fcntl, *fd, F_SETLK, lock.remote));
    VECTOR_FREE(open);
}

bool kernel_can_branch(Kernel *kernel)
{
    Group *group = kernel->groups.items[0];
    bool can = kernel->virtual_clock && kernel->groups.count == 1 && !kernel->has_made_something &&
               !kernel->waiting[WAIT_DESCRIPTOR];
    /* A file that has no name any more can be reached only through our copy, which is put back. */
    struct stat status;
    VECTOR_EACH (path, kernel->files_made)
        can &= lstat(*path, &status) < 0;
    VECTOR_EACH (origin, kernel->origins)
        can &= origin->baseline < 0 || path_is_jvms_own(origin->copy->name) ||
               (fstat(origin->fd, &status) == 0 && !status.st_nlink);
    VECTOR_EACH (region, kernel->engine->processes.items[0]->space->regions)
        can &= !(region->flags & MAPPING_NOT_INHERITED);
    Descriptors open = can ? tracee_descriptors(&group->process->tracee) : (Descriptors){0};
    VECTOR_EACH (fd, open) {
        Descriptor entry = *descriptor(kernel, group, *fd);
        bool only_reads = (descriptor_status_flags(kernel, group, *fd) & O_ACCMODE) == O_RDONLY;
        can &= entry.inherited || entry.stream ||
               (entry.kind < FD_PIPE &&
                (only_reads || entry.kind != FD_FILE || !names_what_matters(group, *fd)));
    }
    VECTOR_FREE(open);
    return can;
}

void kernel_branch(Kernel *kernel)
{
    Group *group = kernel->groups.items[0];
    group->real = group->process->tracee.pid;
    VECTOR_EACH (origin, kernel->origins)
        origin->cut_off = origin->baseline >= 0;
}

void kernel_reseed(Kernel *kernel, uint64_t seed, const char *policy)
{
    journal(
        kernel,
        &(Record){.kind = RECORD_BRANCH, .value = seed, .data = policy, .size = strlen(policy)});
    kernel->random = ~seed;
}
