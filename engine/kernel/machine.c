/* The machine that the program sees: --cpus processors, wherever it looks. Under the virtual clock
 * its load and free memory are constants too, because JITs steer by them. */
#include "engine/kernel/handlers.h"

#include <fnmatch.h>
#include <linux/membarrier.h>
#include <sys/sysinfo.h>

void write_cpu_list(const cpu_set_t *cpus, FILE *out)
{
    const char *separator = "";
    for (int first = 0; first < CPU_SETSIZE; first++) {
        if (!CPU_ISSET(first, cpus))
            continue;
        int last = first;
        while (CPU_ISSET(last + 1, cpus))
            last++;
        fprintf(out, last > first ? "%s%d-%d" : "%s%d", separator, first, last);
        separator = ",";
        first = last;
    }
}

void write_cpu_mask(const cpu_set_t *cpus, uint64_t count, FILE *out)
{
    for (uint64_t digit = (count + 3) / 4; digit-- > 0;) {
        unsigned bits = 0;
        for (unsigned bit = 0; bit < 4; bit++)
            bits |= CPU_ISSET(digit * 4 + bit, cpus) ? 1U << bit : 0;
        fprintf(out, "%x%s", bits, digit && digit % 8 == 0 ? "," : "");
    }
}

static void write_all_cpus(const Kernel *kernel, FILE *out)
{
    fprintf(out, kernel->engine->cpus > 1 ? "0-%lu\n" : "%lu\n", kernel->engine->cpus - 1);
}

static void write_paragraph(const char *line, uint64_t cpu, uint64_t count, FILE *out)
{
    const struct {
        const char *key;
        uint64_t value;
    } ours[] = {{"processor\t", cpu},    {"cpu number", cpu},     {"core id", cpu},
                {"apicid", cpu},         {"initial apicid", cpu}, {"siblings", count},
                {"# processors", count}, {"cpu cores", count},    {"cpu MHz", 1000},
                {"physical id", 0}};
    while (*line && *line != '\n') {
        int length = (int)strcspn(line, "\n");
        size_t i = 0;
        while (i < COUNT_OF(ours) && strncmp(line, ours[i].key, strlen(ours[i].key)) != 0)
            i++;
        if (i < COUNT_OF(ours))
            fprintf(out, "%.*s: %lu\n", (int)strcspn(line, ":"), line, ours[i].value);
        else
            fprintf(out, "%.*s\n", length, line);
        line += length + (line[length] == '\n');
    }
    fputc('\n', out);
}

/* The first processor stands for all. Some ISAs have paragraphs about the whole machine too. */
static void write_cpuinfo(const Kernel *kernel, FILE *out)
{
    static const char *const of_processor[] = {"processor", "cpu number", NULL};
    char *real = read_text_file("/proc/cpuinfo");
    uint64_t count = kernel->engine->cpus;
    uint64_t written = 0;
    for (const char *paragraph = real; paragraph && *paragraph;) {
        if (!starts_with_any(paragraph, of_processor))
            write_paragraph(paragraph, 0, count, out);
        else
            for (; written < count; written++)
                write_paragraph(paragraph, written, count, out);
        const char *gap = strstr(paragraph, "\n\n");
        paragraph = gap ? gap + 2 : NULL;
    }
    free(real);
}

static void write_stat(const Kernel *kernel, FILE *out)
{
    const Engine *engine = kernel->engine;
    clock_t busy = to_clock_ticks(engine->cpu_time / engine->cpus);
    clock_t idle = to_clock_ticks(engine_now(engine) - engine->cpu_time / engine->cpus);
    fprintf(out, "cpu  %ld 0 0 %ld 0 0 0 0 0 0\n", busy * (clock_t)engine->cpus,
            idle * (clock_t)engine->cpus);
    for (uint64_t cpu = 0; cpu < engine->cpus; cpu++)
        fprintf(out, "cpu%lu %ld 0 0 %ld 0 0 0 0 0 0\n", cpu, busy, idle);
    fprintf(out, "intr 0\nctxt 0\nbtime %lu\nprocesses %d\nprocs_running 1\nprocs_blocked 0\n",
            engine->realtime_offset / SECOND, kernel->next_id - kernel->first_id);
}

static struct sysinfo steady_sysinfo(const Kernel *kernel)
{
    struct sysinfo real, steady;
    sysinfo(&real);
    memset(&steady, 0, sizeof steady);
    steady.uptime = (long)(engine_now(kernel->engine) / SECOND);
    steady.totalram = real.totalram;
    steady.freeram = real.totalram / 4 * 3;
    steady.totalswap = steady.freeswap = real.totalswap;
    steady.procs = 1;
    steady.mem_unit = real.mem_unit;
    return steady;
}

static void write_meminfo(const Kernel *kernel, FILE *out)
{
    struct sysinfo info = steady_sysinfo(kernel);
    const struct {
        const char *key;
        uint64_t amount;
    } lines[] = {{"MemTotal:", info.totalram},
                 {"MemFree:", info.freeram},
                 {"MemAvailable:", info.freeram},
                 {"Buffers:", 0},
                 {"Cached:", 0},
                 {"SwapTotal:", info.totalswap},
                 {"SwapFree:", info.freeswap}};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        fprintf(out, "%-16s%8lu kB\n", lines[i].key, lines[i].amount * info.mem_unit / KIB);
}

static void write_uptime(const Kernel *kernel, FILE *out)
{
    uint64_t hundredths = engine_now(kernel->engine) / (SECOND / 100);
    fprintf(out, "%lu.%02lu 0.00\n", hundredths / 100, hundredths % 100);
}

bool write_machine_file(const Kernel *kernel, const VirtualPath *path, FILE *out)
{
    static const struct {
        const char *pattern;
        bool only_virtual;
        void (*write)(const Kernel *, FILE *);
        const char *text;
    } files[] = {
        {"/proc/cpuinfo", false, write_cpuinfo, NULL},
        {"/proc/stat", false, write_stat, NULL},
        {"/sys/devices/system/cpu/online", false, write_all_cpus, NULL},
        {"/sys/devices/system/cpu/possible", false, write_all_cpus, NULL},
        {"/sys/devices/system/cpu/present", false, write_all_cpus, NULL},
        {"/sys/devices/system/cpu/offline", false, NULL, "\n"},
        {"/sys/fs/cgroup*/cpuset.cpus", false, write_all_cpus, NULL},
        {"/sys/fs/cgroup*/cpuset.cpus.effective", false, write_all_cpus, NULL},
        {"/sys/fs/cgroup*/cpuset.effective_cpus", false, write_all_cpus, NULL},
        {"/sys/fs/cgroup*/cpu.max", false, NULL, "max 100000\n"},
        {"/sys/fs/cgroup*/cpu.weight", false, NULL, "100\n"},
        {"/sys/fs/cgroup*/cpu.cfs_quota_us", false, NULL, "-1\n"},
        {"/sys/fs/cgroup*/cpu.shares", false, NULL, "1024\n"},
        {"/proc/meminfo", true, write_meminfo, NULL},
        {"/proc/uptime", true, write_uptime, NULL},
        {"/proc/loadavg", true, NULL, "0.00 0.00 0.00 1/1 1\n"},
        /* A fast, idle disk: OpenJ9 pages its caches out only to such a one. */
        {"/sys/*block/*/stat", true, NULL,
         "100000 0 800000 10000 100000 0 800000 10000 0 20000 20000 0 0 0 0 0 0\n"},
        {"/sys/fs/cgroup*/memory.current", true, NULL, "67108864\n"},
        {"/sys/fs/cgroup*/memory.swap.current", true, NULL, "0\n"},
        {"/sys/fs/cgroup*/memory.*usage_in_bytes", true, NULL, "67108864\n"},
        {"/sys/fs/cgroup*/memory.stat", true, NULL, "anon 0\nfile 0\nrss 0\ncache 0\n"},
        {"/sys/fs/cgroup*/cpu.stat", true, NULL, "usage_usec 0\nnr_periods 0\nnr_throttled 0\n"},
        {"/sys/fs/cgroup*/cpuacct.usage", true, NULL, "0\n"},
        {"/sys/fs/cgroup*/pids.current", true, NULL, "1\n"},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if ((files[i].only_virtual && !kernel->virtual_clock) ||
            fnmatch(files[i].pattern, path->path, 0) != 0)
            continue;
        if (files[i].write)
            files[i].write(kernel, out);
        else
            fputs(files[i].text, out);
        return true;
    }
    return false;
}

static Task *named_task(const Call *call)
{
    return (int32_t)call->argument[0] ? task_by_id(call->kernel, (int32_t)call->argument[0])
                                      : call->task;
}

long do_getaffinity(Call *call)
{
    const Task *task = named_task(call);
    uint32_t room = (uint32_t)call->argument[1];
    uint64_t size = align_up(call->kernel->engine->cpus, 64) / 8;
    if (room < size || room % sizeof(long))
        return -EINVAL;
    if (!task &&
        kill(real_pid(call->kernel, (int32_t)larger((uint32_t)call->argument[0] & INT32_MAX, 1)),
             0) < 0 &&
        errno == ESRCH)
        return -ESRCH;
    return call_reply(call, call->argument[2], task ? &task->affinity : &call->task->affinity, size,
                      (long)size);
}

long do_setaffinity(Call *call)
{
    Task *task = named_task(call);
    cpu_set_t wanted;
    CPU_ZERO(&wanted);
    if (!task)
        return -ESRCH;
    if (!call_read(call, call->argument[2], &wanted,
                   smaller((uint32_t)call->argument[1], sizeof wanted)))
        return -EFAULT;
    for (uint64_t cpu = call->kernel->engine->cpus; cpu < CPU_SETSIZE; cpu++)
        CPU_CLR(cpu, &wanted);
    if (!CPU_COUNT(&wanted))
        return -EINVAL;
    task->affinity = wanted;
    return 0;
}

long do_sysinfo(Call *call)
{
    if (!call->kernel->virtual_clock)
        return pass(call);
    struct sysinfo info = steady_sysinfo(call->kernel);
    return REPLY(call, call->argument[0], info, 0);
}

long do_getrandom(Call *call)
{
    return call->kernel->virtual_clock ? read_seeded(call, call->argument[0], call->argument[1])
                                       : pass(call);
}

/* With one thread running at a time, every barrier has already happened. */
long do_membarrier(Call *call)
{
    const uint32_t supported = MEMBARRIER_CMD_GLOBAL | MEMBARRIER_CMD_PRIVATE_EXPEDITED |
                               MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED |
                               MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE |
                               MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE;
    uint32_t command = (uint32_t)call->argument[0];
    if (command == MEMBARRIER_CMD_QUERY)
        return supported;
    return command & ~supported ? -EINVAL : 0;
}
