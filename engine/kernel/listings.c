/* Directories that list processes, threads, descriptors or processors by number. The real listing
 * gives the other names; the numbers come from the model. */
#include "engine/kernel/handlers.h"

#include <ctype.h>
#include <dirent.h>

typedef enum {
    LISTS_OTHER,
    LISTS_PROCESSES,
    LISTS_TASKS,
    LISTS_FDS,
    LISTS_CPUS,
    LISTS_JVMS
} Subject;

static Subject subject_of(const VirtualPath *path)
{
    if (strcmp(path->path, "/proc") == 0)
        return LISTS_PROCESSES;
    if (strcmp(path->path, "/sys/devices/system/cpu") == 0)
        return LISTS_CPUS;
    if (path_is_rendezvous(path->path))
        return LISTS_JVMS;
    if (!path->group || !path->group->process)
        return LISTS_OTHER;
    if (strcmp(path->rest, "task") == 0)
        return LISTS_TASKS;
    return strcmp(path->rest, "fd") == 0 || strcmp(path->rest, "fdinfo") == 0 ? LISTS_FDS
                                                                              : LISTS_OTHER;
}

static void add_entry(Bytes *listing, const char *name, uint8_t type)
{
    struct dirent64 entry;
    memset(&entry, 0, sizeof entry);
    entry.d_reclen =
        (unsigned short)align_up(offsetof(struct dirent64, d_name) + strlen(name) + 1, 8);
    entry.d_off = (off_t)(listing->count + entry.d_reclen);
    entry.d_ino = (ino_t)entry.d_off;
    entry.d_type = type;
    snprintf(entry.d_name, sizeof entry.d_name, "%s", name);
    VECTOR_APPEND(*listing, &entry, entry.d_reclen);
}

static void add_numbered(Bytes *listing, const char *prefix, int64_t number)
{
    char name[32];
    snprintf(name, sizeof name, "%s%ld", prefix, number);
    add_entry(listing, name, DT_DIR);
}

static bool is_shown(const Kernel *kernel, const VirtualPath *path, Subject subject,
                     const char *name)
{
    const char *digits = subject == LISTS_CPUS && strncmp(name, "cpu", 3) == 0 ? name + 3 : name;
    if (!isdigit((unsigned char)*digits))
        return true;
    int32_t number = (int32_t)strtol(digits, NULL, 10);
    if (subject == LISTS_PROCESSES)
        return virtual_pid(kernel, number) < kernel->first_id;
    if (subject == LISTS_FDS)
        return number != path->group->process->tracee.channel;
    /* JVMs outside come and go, and the same seed must give the same run. */
    return subject == LISTS_JVMS && number >= kernel->first_id && number < kernel->next_id;
}

static void list(const Kernel *kernel, const VirtualPath *path, Subject subject, Bytes *listing)
{
    char *real = path->group ? format_text("/proc/%d/%s", path->group->real, path->rest)
                             : format_text("%s", path->real);
    DIR *directory = opendir(real);
    free(real);
    for (const struct dirent *entry; directory && (entry = readdir(directory));)
        if (is_shown(kernel, path, subject, entry->d_name))
            add_entry(listing, entry->d_name, entry->d_type);
    if (directory)
        closedir(directory);
    for (size_t i = 0; subject == LISTS_PROCESSES && i < kernel->groups.count; i++)
        add_numbered(listing, "", kernel->groups.items[i]->id);
    for (size_t i = 0; subject == LISTS_TASKS && i < path->group->tasks.count; i++)
        add_numbered(listing, "", path->group->tasks.items[i]->id);
    for (uint64_t cpu = 0; subject == LISTS_CPUS && cpu < kernel->engine->cpus; cpu++)
        add_numbered(listing, "cpu", (int64_t)cpu);
}

long do_getdents(Call *call)
{
    Special *special = descriptor_special(call->group, (int)call->argument[0], SPECIAL_DIRECTORY);
    VirtualPath path;
    Subject subject =
        special && path_of_special(call, special, &path) ? subject_of(&path) : LISTS_OTHER;
    if (subject == LISTS_OTHER)
        return pass(call);
    if (!special->listing.count)
        list(call->kernel, &path, subject, &special->listing);
    const uint8_t *first = special->listing.items + special->value;
    size_t size = 0;
    while (special->value + size < special->listing.count) {
        size_t length = ((const struct dirent64 *)(first + size))->d_reclen;
        if (size + length > (uint32_t)call->argument[2] && !size)
            return -EINVAL;
        if (size + length > (uint32_t)call->argument[2])
            break;
        size += length;
    }
    special->value += size;
    return call_reply(call, call->argument[1], first, size, (long)size);
}
