/* The layout is the kernel's, as in core(5) and <sys/procfs.h>. All readable memory is included,
 * code too, and pages of zeros are holes. */
#include "replayer/core.h"

#include "replayer/travel.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NOTE_ALIGNMENT = 4, CHUNK_SIZE = 1 << 20 };

static void append_padded(Bytes *notes, const void *bytes, size_t size)
{
    VECTOR_APPEND(*notes, bytes, size);
    while (notes->count % NOTE_ALIGNMENT)
        VECTOR_PUSH(*notes, 0);
}

static void add_note(void *notes, const char *owner, uint32_t type, const void *bytes, size_t size)
{
    Elf64_Nhdr head = {(uint32_t)strlen(owner) + 1, (uint32_t)size, type};
    append_padded(notes, &head, sizeof head);
    append_padded(notes, owner, head.n_namesz);
    append_padded(notes, bytes, size);
}

static void add_thread(Bytes *notes, const Thread *thread, const CpuModel *cpu, int signal)
{
    prstatus_t status;
    memset(&status, 0, sizeof status);
    status.pr_info.si_signo = status.pr_cursig = (short)signal;
    status.pr_pid = thread->id;
    status.pr_fpvalid = 1;
    arch_core_registers(&thread->registers, status.pr_reg);
    add_note(notes, "CORE", NT_PRSTATUS, &status, sizeof status);
    arch_core_notes(&thread->registers, cpu, add_note, notes);
}

static void add_files(Bytes *notes, const Space *space)
{
    uint64_t page_size = space->memory->page_size;
    uint64_t head[2] = {0, page_size};
    Bytes list = {0};
    VECTOR_APPEND(list, head, sizeof head);
    VECTOR_EACH (region, space->regions)
        if (region->file) {
            uint64_t entry[] = {region->start, region->end, region->offset / page_size};
            VECTOR_APPEND(list, entry, sizeof entry);
            head[0]++;
        }
    memcpy(list.items, head, sizeof head);
    VECTOR_EACH (region, space->regions)
        if (region->file)
            VECTOR_APPEND(list, region->file->name, strlen(region->file->name) + 1);
    add_note(notes, "CORE", NT_FILE, list.items, list.count);
    VECTOR_FREE(list);
}

static void add_process(Bytes *notes, const Travel *travel, const Thread *first)
{
    const Space *space = first->process->space;
    const MappedFile *executable = space_executable(space);
    const char *name = executable ? executable->name : first->name;
    prpsinfo_t info;
    memset(&info, 0, sizeof info);
    info.pr_pid = first->process->id;
    info.pr_sname = 'R';
    snprintf(info.pr_fname, sizeof info.pr_fname, "%s",
             strrchr(name, '/') ? strrchr(name, '/') + 1 : name);
    snprintf(info.pr_psargs, sizeof info.pr_psargs, "%s", name);
    add_note(notes, "CORE", NT_PRPSINFO, &info, sizeof info);
    siginfo_t signal = travel_signal(travel);
    add_note(notes, "CORE", NT_SIGINFO, &signal, sizeof signal);
    add_note(notes, "CORE", NT_AUXV, space->auxv.words, space->auxv.count * sizeof(uint64_t));
    add_files(notes, space);
}

/* A debugger opens on the first thread. */
static Bytes notes_of(const Travel *travel)
{
    const Engine *engine = travel->replay.engine;
    const Thread *first = travel_likeliest_thread(travel, travel->focus.thread);
    int signal = travel_signal(travel).si_signo;
    Bytes notes = {0};
    add_thread(&notes, first, &engine->cpu, signal);
    add_process(&notes, travel, first);
    VECTOR_EACH (thread, engine->threads)
        if ((*thread)->process == first->process && *thread != first)
            add_thread(&notes, *thread, &engine->cpu, signal);
    return notes;
}

static void put(int fd, uint64_t offset, const void *bytes, size_t size)
{
    must(lseek(fd, (off_t)offset, SEEK_SET) >= 0 && write_fully(fd, bytes, size) ? 0 : -1,
         "write the core");
}

static bool is_zeros(const uint8_t *bytes, size_t size)
{
    return !bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0;
}

static void put_memory(int fd, const Space *space, const Elf64_Phdr *segment)
{
    static uint8_t chunk[CHUNK_SIZE];
    uint64_t page = space->memory->page_size;
    for (uint64_t done = 0, size = 1; size && done < segment->p_filesz; done += size) {
        /* A mapping can reach past its file's end, where nothing can be read. */
        size = tracee_read(space_tracee(space), segment->p_vaddr + done, chunk,
                           smaller(sizeof chunk, segment->p_filesz - done));
        for (uint64_t start = 0, end; start < size; start = end + page) {
            for (end = start; end < size && !is_zeros(chunk + end, page);)
                end += page;
            if (end > start)
                put(fd, segment->p_offset + done + start, chunk + start, end - start);
        }
    }
}

static Elf64_Phdr segment_of(const Region *region, uint64_t offset, uint64_t page_size)
{
    uint64_t size = region->end - region->start;
    return (Elf64_Phdr){.p_type = PT_LOAD,
                        .p_flags = (region->protection & PROT_READ ? PF_R : 0) |
                                   (region->protection & PROT_WRITE ? PF_W : 0) |
                                   (region->protection & PROT_EXEC ? PF_X : 0),
                        .p_offset = offset,
                        .p_vaddr = region->start,
                        .p_filesz = region->protection == PROT_NONE ? 0 : size,
                        .p_memsz = size,
                        .p_align = page_size};
}

static void put_core(int fd, const Travel *travel)
{
    const Space *space = travel_process(travel)->space;
    uint64_t page_size = space->memory->page_size;
    size_t count = 1 + space->regions.count;
    if (count >= PN_XNUM)
        fail("the process has %zu mappings, more than a core's header can count", count - 1);
    Elf64_Ehdr header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
                                     BYTE_ORDER == LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB,
                                     EV_CURRENT},
                         .e_type = ET_CORE,
                         .e_machine = ARCH_ELF_MACHINE,
                         .e_version = EV_CURRENT,
                         .e_phoff = sizeof header,
                         .e_ehsize = sizeof header,
                         .e_phentsize = sizeof(Elf64_Phdr),
                         .e_phnum = (uint16_t)count};
    put(fd, 0, &header, sizeof header);

    Bytes notes = notes_of(travel);
    Elf64_Phdr segment = {.p_type = PT_NOTE,
                          .p_offset = sizeof header + count * sizeof segment,
                          .p_filesz = notes.count,
                          .p_align = NOTE_ALIGNMENT};
    put(fd, header.e_phoff, &segment, sizeof segment);
    put(fd, segment.p_offset, notes.items, notes.count);
    VECTOR_FREE(notes);
    for (size_t i = 1; i < count; i++) {
        segment = segment_of(&space->regions.items[i - 1],
                             align_up(segment.p_offset + segment.p_filesz, page_size), page_size);
        put(fd, header.e_phoff + i * sizeof segment, &segment, sizeof segment);
        put_memory(fd, space, &segment);
    }
    must(ftruncate(fd, (off_t)(segment.p_offset + segment.p_filesz)), "write the core");
}

static void check_destination(const char *path, const char *destination)
{
    struct stat trace, existing;
    if (stat(destination, &existing) < 0)
        return;
    if (!S_ISREG(existing.st_mode))
        fail("cannot write the core to %s: it is not a regular file", destination);
    if (stat(path, &trace) == 0 && trace.st_dev == existing.st_dev &&
        trace.st_ino == existing.st_ino)
        fail("cannot write the core to %s: it is the trace", destination);
}

/* The file has no name until it is whole, so nothing is left if Reprise fails or is killed. */
void core_write(const char *path, const Focus *focus, const char *destination)
{
    check_destination(path, destination);
    char *directory = format_text("%s", destination);
    int fd = open(dirname(directory), O_TMPFILE | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0)
        fail("cannot create %s: %s", destination, strerror(errno));
    free(directory);
    Travel *travel = travel_open(path, focus, 0);
    travel_seek(travel, focus->chosen);
    put_core(fd, travel);
    travel_close(travel);

    char *unnamed = format_text("/proc/self/fd/%d", fd);
    unlink(destination);
    if (linkat(AT_FDCWD, unnamed, AT_FDCWD, destination, AT_SYMLINK_FOLLOW) < 0)
        fail("cannot create %s: %s", destination, strerror(errno));
    free(unnamed);
    close(fd);
}
