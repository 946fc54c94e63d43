/* gdb reads the program and its libraries through us, and gets the trace's copies. No file of this
 * machine is served. The trace knows a file by its real path, and gdb by the path that the dynamic
 * linker used, so the linker's own list says which is which. */
#include "replayer/gdb/session.h"

#include <endian.h>
#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

/* The protocol's own values of errno. */
enum { NO_SUCH_FILE = 2, BAD_DESCRIPTOR = 9, INVALID_ARGUMENT = 22, READ_ONLY = 30 };

/* The program may have damaged its lists. */
enum { MAX_LIST_LENGTH = 4096 };

/* Where one of the executable's segments is in memory, or 0. */
static uint64_t segment_address(const Space *space, uint32_t type)
{
    uint64_t headers = space_auxv_value(space, AT_PHDR);
    uint64_t bias = 0;
    uint64_t found = 0;
    Elf64_Phdr header;
    for (uint64_t i = 0; i < smaller(space_auxv_value(space, AT_PHNUM), MAX_LIST_LENGTH) &&
                         space_read(space, headers + i * sizeof header, &header, sizeof header);
         i++) {
        if (header.p_type == PT_PHDR)
            bias = headers - header.p_vaddr;
        if (header.p_type == type)
            found = header.p_vaddr;
    }
    return found ? bias + found : 0;
}

static void read_path(const Space *space, uint64_t address, char path[PATH_MAX])
{
    path[space_read_some(space, address, path, PATH_MAX - 1)] = '\0';
}

/* The address of the dynamic linker's r_debug, or 0 until it has begun. */
static uint64_t linker_state(const Space *space)
{
    Elf64_Dyn entry;
    for (uint64_t at = segment_address(space, PT_DYNAMIC);
         space_read(space, at, &entry, sizeof entry) && entry.d_tag != DT_NULL; at += sizeof entry)
        if (entry.d_tag == DT_DEBUG)
            return entry.d_un.d_ptr;
    return 0;
}

typedef struct {
    uint64_t address;
    struct link_map link;
    const MappedFile *file;
    char path[PATH_MAX];
    size_t number; /* from 1, which is the program itself */
} Library;

/* Start with zeros. */
static bool next_library(const Space *space, Library *library)
{
    struct r_debug state = {.r_map = library->link.l_next};
    if (!library->number++ && !space_read(space, linker_state(space), &state, sizeof state))
        return false;
    library->address = (uint64_t)state.r_map;
    if (library->number > MAX_LIST_LENGTH ||
        !space_read(space, library->address, &library->link, sizeof library->link))
        return false;
    library->file = file_at(space, (uint64_t)library->link.l_ld);
    read_path(space, (uint64_t)library->link.l_name, library->path);
    return true;
}

/* gdb would look for a relative path on its own machine. */
void write_libraries(const Session *session, FILE *out)
{
    const Space *space = travel_process(session->travel)->space;
    Library library = {0};
    fputs("<library-list-svr4 version='1.0'", out);
    bool has_begun = next_library(space, &library);
    if (has_begun)
        fprintf(out, " main-lm='%#lx'", library.address);
    fputc('>', out);
    while (has_begun && next_library(space, &library)) {
        if (!library.file)
            continue;
        fputs("<library name=\"", out);
        print_xml(out, library.path[0] == '/' ? library.path : library.file->name);
        fprintf(out, "\" lm='%#lx' l_addr='%#lx' l_ld='%#lx' lmid='%#lx'/>", library.address,
                library.link.l_addr, (uint64_t)library.link.l_ld, linker_state(space));
    }
    fputs("</library-list-svr4>", out);
}

static const MappedFile *file_named(const Space *space, const char *path)
{
    Library library = {0};
    read_path(space, segment_address(space, PT_INTERP), library.path);
    if (strcmp(library.path, path) == 0)
        return file_at(space, space_auxv_value(space, AT_BASE));
    while (next_library(space, &library))
        if (strcmp(library.path, path) == 0)
            return library.file;
    VECTOR_EACH (region, space->regions)
        if (region->file && strcmp(region->file->name, path) == 0)
            return region->file;
    return NULL;
}

/* For `info proc mappings`. */
static int list_mappings(const Space *space)
{
    int fd = (int)must(memfd_create("maps", MFD_CLOEXEC), "list the mappings for gdb");
    VECTOR_EACH (region, space->regions) {
        const char *name = region->file ? region->file->name : "";
        dprintf(
            fd, "%lx-%lx %c%c%c%c %08lx 00:00 0 %.*s\n", region->start, region->end,
            region->protection & PROT_READ ? 'r' : '-', region->protection & PROT_WRITE ? 'w' : '-',
            region->protection & PROT_EXEC ? 'x' : '-', region->flags & MAPPING_SHARED ? 's' : 'p',
            region->offset, (int)strcspn(name, "\n"), name);
    }
    return fd;
}

static int open_path(const Process *process, const char *path)
{
    char *maps = format_text("/proc/%d/maps", process->id);
    bool is_maps = strcmp(path, maps) == 0;
    free(maps);
    if (is_maps)
        return list_mappings(process->space);
    const MappedFile *file = file_named(process->space, path);
    return file ? (int)must(fcntl(file->fd, F_DUPFD_CLOEXEC, 0), "open a file for gdb") : -1;
}

static void reply_failure(Session *session, int error)
{
    fprintf(session->reply, "F-1,%x", error);
}

void open_file(Session *session, Fields *fields)
{
    char *path = fields_text(fields);
    fields_expect(fields, ",");
    bool changes = fields_number(fields) != 0;
    fields_expect(fields, ",");
    fields_number(fields);
    int fd = fields_end(fields) && !changes ? open_path(travel_process(session->travel), path) : -1;
    free(path);
    if (fd < 0) {
        reply_failure(session, changes ? READ_ONLY : NO_SUCH_FILE);
        return;
    }
    VECTOR_PUSH(session->open_files, fd);
    fprintf(session->reply, "F%x", fd);
}

/* Only those that we opened for gdb: our others are not its to read. */
static bool is_open(Session *session, Fields *fields, uint64_t fd)
{
    VECTOR_EACH (open, session->open_files)
        if ((uint64_t)*open == fd)
            return fields_end(fields);
    fields_end(fields);
    reply_failure(session, BAD_DESCRIPTOR);
    return false;
}

static void reply_data(Session *session, const void *bytes, size_t size)
{
    fprintf(session->reply, "F%zx;", size);
    fwrite(bytes, 1, size, session->reply);
}

void read_file(Session *session, Fields *fields)
{
    static uint8_t bytes[MAX_PAYLOAD / 2 - 16]; /* each may need an escape */
    uint64_t fd = fields_number(fields);
    fields_expect(fields, ",");
    uint64_t wanted = smaller(fields_number(fields), sizeof bytes);
    fields_expect(fields, ",");
    uint64_t offset = fields_number(fields);
    if (!is_open(session, fields, fd))
        return;
    ssize_t size = pread((int)fd, bytes, wanted, (off_t)offset);
    if (size < 0)
        reply_failure(session, INVALID_ARGUMENT);
    else
        reply_data(session, bytes, (size_t)size);
}

/* The protocol's struct stat is big-endian and has no padding. */
void describe_file(Session *session, Fields *fields)
{
    enum { INODE = 1, MODE = 2, LINKS = 3, SIZE_HIGH = 7, SIZE_LOW = 8, WORDS = 16 };
    uint64_t fd = fields_number(fields);
    struct stat status;
    if (!is_open(session, fields, fd))
        return;
    must(fstat((int)fd, &status), "examine a file for gdb");
    uint32_t words[WORDS] = {[INODE] = htobe32((uint32_t)status.st_ino),
                             [MODE] = htobe32(S_IFREG | S_IRUSR),
                             [LINKS] = htobe32(1),
                             [SIZE_HIGH] = htobe32((uint32_t)(status.st_size >> 32)),
                             [SIZE_LOW] = htobe32((uint32_t)status.st_size)};
    reply_data(session, words, sizeof words);
}

void close_file(Session *session, Fields *fields)
{
    uint64_t fd = fields_number(fields);
    if (!is_open(session, fields, fd))
        return;
    VECTOR_REMOVE_VALUE(session->open_files, (int)fd);
    close((int)fd);
    fputs("F0", session->reply);
}
