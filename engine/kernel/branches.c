/* Whether the model, as it stands, can serve as the start of many runs. */
#include "engine/kernel/call.h"

#include <fcntl.h>
#include <libgen.h>
#include <unistd.h>

/* HotSpot's performance counters: nothing that the program does depends on that file. */
static bool is_in_rendezvous(const char *path)
{
    char *copy = format_text("%s", path);
    bool found = path_is_rendezvous(dirname(copy));
    free(copy);
    return found;
}

static bool names_rendezvous(const Group *group, int fd)
{
    char *link = format_text("/proc/%d/fd/%d", group->real, fd);
    char path[PATH_MAX] = "";
    bool found = readlink(link, path, sizeof path - 1) > 0 &&
                 (is_in_rendezvous(path) || strncmp(path, "/proc/", 6) == 0);
    free(link);
    return found;
}

void note_opened_for_writing(Call *call, int fd)
{
    if (!call->kernel->has_made_something &&
        descriptor(call->kernel, call->group, fd)->kind == FD_FILE)
        call->kernel->has_made_something = !names_rendezvous(call->group, fd);
}

bool kernel_can_branch(Kernel *kernel)
{
    Group *group = kernel->groups.items[0];
    bool can = kernel->virtual_clock && kernel->groups.count == 1 && !kernel->has_made_something &&
               !kernel->waiting[WAIT_DESCRIPTOR];
    VECTOR_EACH (origin, kernel->origins)
        can &= origin->baseline < 0 || is_in_rendezvous(origin->copy->name);
    VECTOR_EACH (region, kernel->engine->processes.items[0]->space->regions)
        can &= !(region->flags & MAPPING_NOT_INHERITED);
    Descriptors open = can ? tracee_descriptors(&group->process->tracee) : (Descriptors){0};
    VECTOR_EACH (fd, open) {
        Descriptor entry = *descriptor(kernel, group, *fd);
        bool only_reads = (descriptor_status_flags(kernel, group, *fd) & O_ACCMODE) == O_RDONLY;
        can &= entry.inherited || entry.stream ||
               (entry.kind < FD_PIPE &&
                (only_reads || entry.kind != FD_FILE || names_rendezvous(group, *fd)));
    }
    VECTOR_FREE(open);
    return can;
}

void kernel_branch(Kernel *kernel, uint64_t seed)
{
    Group *group = kernel->groups.items[0];
    group->real = group->process->tracee.pid;
    kernel->random = ~seed;
    VECTOR_EACH (origin, kernel->origins)
        origin->cut_off = origin->baseline >= 0;
}
