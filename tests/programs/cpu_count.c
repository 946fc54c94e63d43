/* Every source of the number of processors gives the same answer, which is printed. */
#include "check.h"

#include <ctype.h>

static int count_lines(const char *path, const char *prefix, int (*next_is)(int))
{
    char *line = NULL;
    size_t size = 0;
    int count = 0;
    FILE *file = fopen(path, "r");
    CHECK(file != NULL);
    while (getline(&line, &size, file) > 0)
        count += strncmp(line, prefix, strlen(prefix)) == 0 && next_is(line[strlen(prefix)]);
    free(line);
    CHECK_OK(fclose(file));
    return count;
}

int main(void)
{
    cpu_set_t set;
    CHECK_OK(sched_getaffinity(0, sizeof set, &set));
    int cpus = CPU_COUNT(&set);
    CHECK(CPU_ISSET(sched_getcpu(), &set));
    CHECK_EQ(sysconf(_SC_NPROCESSORS_ONLN), cpus);
    CHECK_EQ(sysconf(_SC_NPROCESSORS_CONF), cpus);
    CHECK_EQ(count_lines("/proc/cpuinfo", "processor", isspace), cpus);
    CHECK_EQ(count_lines("/proc/stat", "cpu", isdigit), cpus);
    CHECK_EQ(read_number("/sys/devices/system/cpu/online", cpus > 1 ? "0-" : ""), cpus - 1);
    SAY("%d processors", cpus);
    return passed("all sources agree on the processor count");
}
