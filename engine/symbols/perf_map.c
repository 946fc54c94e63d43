/* Each line is a start and a size in hexadecimal, and then a name. Code space is used again, so a
 * later line overrides an earlier one. */
#include "engine/symbols/perf_map.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define LARGEST_MAP (256 * MIB)

void perf_map_free(PerfMap *map)
{
    VECTOR_EACH (entry, map->entries)
        free(entry->name);
    VECTOR_FREE(map->entries);
    map->bytes_read = 0;
}

static void add_line(PerfMap *map, char *line)
{
    PerfEntry entry = {.start = strtoull(line, &line, 16)};
    entry.size = strtoull(line, &line, 16);
    if (entry.size && *line == ' ') {
        entry.name = format_text("%.*s", (int)strcspn(line + 1, "\n"), line + 1);
        VECTOR_PUSH(map->entries, entry);
    }
}

static void read_new_lines(PerfMap *map, FILE *file)
{
    char *line = NULL;
    size_t capacity = 0;
    fseeko(file, (off_t)map->bytes_read, SEEK_SET);
    for (ssize_t size; (size = getline(&line, &capacity, file)) > 0 && line[size - 1] == '\n';) {
        map->bytes_read += (uint64_t)size;
        add_line(map, line);
    }
    free(line);
}

void perf_map_update(PerfMap *map, int32_t process)
{
    if (map->process != process)
        perf_map_free(map);
    map->process = process;
    char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", process);
    /* Anyone can put anything under that name. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    if (!file)
        return;
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
        (uint64_t)status.st_size <= LARGEST_MAP)
        read_new_lines(map, file);
    fclose(file);
}

bool perf_map_place(const PerfMap *map, uint64_t instruction, Place *place)
{
    for (size_t i = map->entries.count; i-- > 0;) {
        const PerfEntry *entry = &map->entries.items[i];
        if (instruction - entry->start < entry->size) {
            place->kind = PLACE_GENERATED;
            place->offset = place->pc - entry->start;
            snprintf(place->name, sizeof place->name, "%s", entry->name);
            return true;
        }
    }
    return false;
}
