/* Which of the program's pages exist, after the kernel's Documentation/admin-guide/mm/pagemap.rst.
 */
#ifndef ENGINE_MEMORY_PAGEMAP_H
#define ENGINE_MEMORY_PAGEMAP_H

#include "engine/memory/space.h"

#include <fcntl.h>
#include <unistd.h>

static inline int pagemap_open(const Space *space)
{
    char *path = format_text("/proc/%d/pagemap", space_tracee(space)->pid);
    int fd = (int)must(open(path, O_RDONLY | O_CLOEXEC), "read the program's page map");
    free(path);
    return fd;
}

static inline void pagemap_read(int fd, uint64_t first_page, uint64_t *entries, size_t count)
{
    memset(entries, 0, count * sizeof *entries); /* a process that has been killed has none */
    must(pread(fd, entries, count * sizeof *entries, (off_t)(first_page * sizeof *entries)),
         "read the program's page map");
}

/* In memory or in swap. */
static inline bool page_exists(uint64_t entry)
{
    return entry >> 62;
}

static inline bool page_is_private(uint64_t entry)
{
    return page_exists(entry) && !(entry >> 61 & 1);
}

#endif
