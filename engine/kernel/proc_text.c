/* The files under /proc/PID that would give away the real process, after proc(5). Under the
 * virtual clock, figures that vary from run to run are constants. */
#include "engine/kernel/call.h"

#include <sys/sysmacros.h>
#include <unistd.h>

#define STEADY_RESIDENT_SIZE (64 * MIB)

static char *read_real(const VirtualPath *path)
{
    char *real = format_text("/proc/%d/%s", path->group->real, path->rest);
    char *text = read_text_file(real);
    free(real);
    return text;
}

static uint64_t mapped_size(const Group *group)
{
    uint64_t size = 0;
    for (size_t i = 0; group->process && i < group->process->space->regions.count; i++)
        size += group->process->space->regions.items[i].end -
                group->process->space->regions.items[i].start;
    return size;
}

static const char *state_of(const VirtualPath *path)
{
    if (!path->task)
        return "Z (zombie)";
    if (path->group->stopped)
        return "T (stopped)";
    return path->task->wait.kind == WAIT_NONE ? "R (running)" : "S (sleeping)";
}

static int32_t id_of(const VirtualPath *path)
{
    return path->names_task ? path->task->id : path->group->id;
}

static void write_stat(const Kernel *kernel, const VirtualPath *path, char *real, FILE *out)
{
    enum {
        PPID = 4,
        PGRP,
        SESSION,
        TPGID = 8,
        UTIME = 14,
        CUTIME = 16,
        PRIORITY = 18,
        NICE,
        THREADS,
        STARTED = 22,
        VSIZE,
        RSS,
        RSS_LIMIT,
        START_STACK = 28,
        FIELDS = 52
    };
    const Group *group = path->group;
    char *name_end = strrchr(real, ')');
    if (!name_end)
        return;
    *name_end = '\0';
    int64_t given[FIELDS + 1] = {0}, shown[FIELDS + 1] = {0};
    char *cursor = name_end + 3;
    for (size_t field = PPID; field <= FIELDS; field++)
        given[field] = (int64_t)strtoull(cursor, &cursor, 10);
    for (size_t field = PGRP; field <= TPGID; field++)
        shown[field] =
            field == SESSION + 1 ? given[field] : virtual_pid(kernel, (pid_t)given[field]);
    shown[PPID] = group->parent;
    shown[UTIME] =
        to_clock_ticks(path->names_task ? path->task->thread->cpu_time : group_cpu_time(group));
    shown[CUTIME] = to_clock_ticks(group->children_cpu_time);
    shown[PRIORITY] = given[PRIORITY];
    shown[NICE] = given[NICE];
    shown[THREADS] = (int64_t)larger(group->tasks.count, 1);
    shown[STARTED] = to_clock_ticks(group->started_at);
    shown[VSIZE] = (int64_t)mapped_size(group);
    shown[RSS] = kernel->virtual_clock
                     ? (int64_t)(STEADY_RESIDENT_SIZE / kernel->engine->memory.page_size)
                     : given[RSS];
    shown[RSS_LIMIT] = INT64_MAX;
    shown[START_STACK] = (int64_t)group->stack_start;
    if (kernel->virtual_clock && shown[PGRP] < kernel->first_id) /* outside ids differ in length */
        shown[PGRP] = shown[SESSION] = shown[TPGID] = kernel->first_id - 1;
    fprintf(out, "%d (%s) %c", id_of(path),
            path->task ? path->task->thread->name : strchr(real, '(') + 1, state_of(path)[0]);
    for (size_t field = PPID; field <= FIELDS; field++)
        fprintf(out, " %ld", shown[field]);
    fputc('\n', out);
}

static void write_statm(const Kernel *kernel, const VirtualPath *path, char *real, FILE *out)
{
    uint64_t page = kernel->engine->memory.page_size;
    const char *second = strchr(real, ' ');
    uint64_t resident =
        kernel->virtual_clock || !second ? STEADY_RESIDENT_SIZE / page : strtoull(second, NULL, 10);
    fprintf(out, "%lu %lu 0 0 0 0 0\n", mapped_size(path->group) / page, resident);
}

static uint64_t signals_with(const Group *group, bool ignored)
{
    uint64_t set = 0;
    for (int number = 1; number < SIGNAL_LIMIT; number++) {
        uint64_t handler = group->actions[number].handler;
        if (handler != (uint64_t)SIG_DFL && (handler == (uint64_t)SIG_IGN) == ignored)
            set |= signal_bit(number);
    }
    return set;
}

/* Returns false if the real line will do. */
static bool write_status_line(const Kernel *kernel, const VirtualPath *path, const char *key,
                              FILE *out)
{
    const Group *group = path->group;
    const Task *task = path->task;
    const struct {
        const char *key;
        const char *pattern;
        uint64_t value;
    } lines[] = {{"Tgid", "%lu", (uint64_t)group->id},
                 {"NStgid", "%lu", (uint64_t)group->id},
                 {"Pid", "%lu", (uint64_t)id_of(path)},
                 {"NSpid", "%lu", (uint64_t)id_of(path)},
                 {"PPid", "%lu", (uint64_t)group->parent},
                 {"TracerPid", "%lu", 0},
                 {"Threads", "%lu", larger(group->tasks.count, 1)},
                 {"VmSize", "%8lu kB", mapped_size(group) / KIB},
                 {"VmPeak", "%8lu kB", mapped_size(group) / KIB},
                 {"SigPnd", "%016lx", task ? signals_pending(group, task->id) : 0},
                 {"ShdPnd", "%016lx", signals_pending(group, 0)},
                 {"SigBlk", "%016lx", task ? task->mask : 0},
                 {"SigIgn", "%016lx", signals_with(group, true)},
                 {"SigCgt", "%016lx", signals_with(group, false)}};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        if (strcmp(key, lines[i].key) == 0)
            return fprintf(out, lines[i].pattern, lines[i].value) > 0;
    if (task && strcmp(key, "Name") == 0)
        fputs(task->thread->name, out);
    else if (strcmp(key, "State") == 0)
        fputs(state_of(path), out);
    else if (task && strcmp(key, "Cpus_allowed_list") == 0)
        write_cpu_list(&task->affinity, out);
    else if (task && strcmp(key, "Cpus_allowed") == 0)
        write_cpu_mask(&task->affinity, kernel->engine->cpus, out);
    else if (kernel->virtual_clock && (strncmp(key, "Vm", 2) == 0 || strncmp(key, "Rss", 3) == 0))
        fprintf(out, "%8lu kB", STEADY_RESIDENT_SIZE / KIB);
    else if (kernel->virtual_clock && (strstr(key, "ctxt_switches") || strncmp(key, "NS", 2) == 0 ||
                                       strcmp(key, "SigQ") == 0))
        fputs("0", out);
    else
        return false;
    return true;
}

static void write_status(const Kernel *kernel, const VirtualPath *path, char *real, FILE *out)
{
    for (char *line; (line = strsep(&real, "\n")) && *line;) {
        const char *key = strsep(&line, ":");
        fprintf(out, "%s:\t", key);
        if (!write_status_line(kernel, path, key, out) && line)
            fputs(line + (*line == '\t'), out);
        fputc('\n', out);
    }
}

static void write_maps(const Kernel *kernel, const VirtualPath *path, char *real, FILE *out)
{
    enum { NAME_COLUMN = 73 };
    (void)real;
    const Group *group = path->group;
    VECTOR_EACH (region, group->process->space->regions) {
        const Origin *origin = region->file ? origin_by_copy(kernel, region->file) : NULL;
        struct stat stamp = origin ? origin->stamp : (struct stat){0};
        const char *name = region->end == ARCH_STACK_TOP        ? "[stack]"
                           : region->start == group->heap_start ? "[heap]"
                                                                : "";
        name = region->file ? region->file->name : name;
        int width = fprintf(
            out, "%08lx-%08lx %c%c%c%c %08lx %02x:%02x %lu ", region->start, region->end,
            region->protection & PROT_READ ? 'r' : '-', region->protection & PROT_WRITE ? 'w' : '-',
            region->protection & PROT_EXEC ? 'x' : '-', region->flags & MAPPING_SHARED ? 's' : 'p',
            region->offset, major(stamp.st_dev), minor(stamp.st_dev),
            kernel->virtual_clock && origin ? origin->copy->id : stamp.st_ino);
        fprintf(out, "%*s%s\n", *name && width < NAME_COLUMN ? NAME_COLUMN - width : 0, "", name);
        if (strcmp(path->rest, "smaps") == 0)
            fprintf(out, "Size:           %8lu kB\nKernelPageSize: %8lu kB\n",
                    (region->end - region->start) / KIB, kernel->engine->memory.page_size / KIB);
    }
}

static void write_name(const Kernel *kernel, const VirtualPath *path, char *real, FILE *out)
{
    (void)kernel;
    (void)real;
    fprintf(out, "%s\n", path->task->thread->name);
}

static void write_children(const Kernel *kernel, const VirtualPath *path, char *real, FILE *out)
{
    (void)real;
    VECTOR_EACH (group, kernel->groups)
        if ((*group)->parent == path->task->id)
            fprintf(out, "%d ", (*group)->id);
}

bool write_process_file(const Kernel *kernel, const VirtualPath *path, FILE *out)
{
    static const struct {
        const char *name;
        void (*write)(const Kernel *, const VirtualPath *, char *real, FILE *);
        bool rewrites; /* the real file; if not, it needs a live process */
    } files[] = {{"stat", write_stat, true},         {"statm", write_statm, true},
                 {"status", write_status, true},     {"maps", write_maps, false},
                 {"smaps", write_maps, false},       {"comm", write_name, false},
                 {"children", write_children, false}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (strcmp(path->rest, files[i].name) != 0)
            continue;
        char *real = files[i].rewrites ? read_real(path) : NULL;
        bool possible = files[i].rewrites ? real != NULL : path->task != NULL;
        if (possible)
            files[i].write(kernel, path, real, out);
        free(real);
        return possible;
    }
    return false;
}
