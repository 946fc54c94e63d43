/* Maps an ELF program and its interpreter, as effects. */
#include "engine/kernel/loader.h"

#include <fcntl.h>
#include <unistd.h>

typedef struct {
    Elf64_Ehdr header;
    VECTOR(Elf64_Phdr) segments;
    MappedFile *copy;
    uint64_t bias;
    Range extent;
} ElfFile;

static ElfFile open_elf(Kernel *kernel, const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        fail("cannot read the program %s to record it: %s", path, strerror(errno));
    ElfFile elf = {.copy = origin_of_file(kernel, fd, false)};
    if (pread(elf.copy->fd, &elf.header, sizeof elf.header, 0) != sizeof elf.header ||
        elf.header.e_ident[EI_CLASS] != ELFCLASS64 || elf.header.e_machine != ARCH_ELF_MACHINE)
        fail("cannot record %s: it is not a 64-bit %s program", elf.copy->name, ARCH_NAME);
    VECTOR_SPLICE(elf.segments, 0, 0, elf.header.e_phnum);
    must(pread(elf.copy->fd, elf.segments.items, elf.segments.count * sizeof(Elf64_Phdr),
               (off_t)elf.header.e_phoff),
         "read the program's headers");
    return elf;
}

static void map_range(Kernel *kernel, const Task *task, const ElfFile *elf, Region region)
{
    if (region.end <= region.start)
        return;
    long result = emit_mapping(kernel, task, &region);
    if (result < 0 && !task->group->process->tracee.gone)
        fail("cannot load %s: %s", elf->copy->name, strerror((int)-result));
}

static void map_segment(Kernel *kernel, const Task *task, const ElfFile *elf,
                        const Elf64_Phdr *segment)
{
    uint64_t page = kernel->engine->memory.page_size;
    uint64_t start = align_down(elf->bias + segment->p_vaddr, page);
    uint64_t data_end = elf->bias + segment->p_vaddr + segment->p_filesz;
    uint64_t file_end = segment->p_filesz ? align_up(data_end, page) : start;
    int protection = (segment->p_flags & PF_R ? PROT_READ : 0) |
                     (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                     (segment->p_flags & PF_X ? PROT_EXEC : 0);
    map_range(
        kernel, task, elf,
        (Region){start, file_end, protection, 0, elf->copy, align_down(segment->p_offset, page)});
    if (segment->p_memsz > segment->p_filesz && file_end > data_end) {
        void *zeros = allocate_zeroed(page);
        task_write(kernel, task, data_end, zeros, file_end - data_end);
        free(zeros);
    }
    uint64_t end = align_up(elf->bias + segment->p_vaddr + segment->p_memsz, page);
    map_range(kernel, task, elf, (Region){file_end, end, protection, 0, NULL, 0});
}

static void map_elf(Kernel *kernel, const Task *task, ElfFile *elf)
{
    uint64_t page = kernel->engine->memory.page_size;
    uint64_t alignment = page;
    Range extent = {UINT64_MAX, 0};
    VECTOR_EACH (segment, elf->segments)
        if (segment->p_type == PT_LOAD) {
            extent.start = smaller(extent.start, align_down(segment->p_vaddr, page));
            extent.end = larger(extent.end, align_up(segment->p_vaddr + segment->p_memsz, page));
            alignment = larger(alignment, segment->p_align);
        }
    if (elf->header.e_type == ET_DYN) {
        uint64_t room = regions_find_room(task->group->process->space,
                                          extent.end - extent.start + alignment - page);
        elf->bias = align_up(room, alignment) - extent.start;
    }
    elf->extent = (Range){elf->bias + extent.start, elf->bias + extent.end};
    VECTOR_EACH (segment, elf->segments)
        if (segment->p_type == PT_LOAD)
            map_segment(kernel, task, elf, segment);
}

static void load_interpreter(Kernel *kernel, const Task *task, const ElfFile *program,
                             const Elf64_Phdr *segment, Image *image)
{
    char name[PATH_MAX] = "";
    must(pread(program->copy->fd, name, smaller(segment->p_filesz, sizeof name - 1),
               (off_t)segment->p_offset),
         "read the program's headers");
    char *path =
        format_text("/proc/%d/%s%s", task->group->real, name[0] == '/' ? "root" : "cwd/", name);
    ElfFile interpreter = open_elf(kernel, path);
    free(path);
    map_elf(kernel, task, &interpreter);
    image->interpreter_base = interpreter.bias;
    image->first_pc = interpreter.bias + interpreter.header.e_entry;
    VECTOR_FREE(interpreter.segments);
}

Image image_load(Kernel *kernel, const Task *task)
{
    char *path = format_text("/proc/%d/exe", task->group->real);
    ElfFile program = open_elf(kernel, path);
    free(path);
    map_elf(kernel, task, &program);
    uint64_t entry = program.bias + program.header.e_entry;
    Image image = {.entry = entry,
                   .first_pc = entry,
                   .start = program.extent.start,
                   .end = program.extent.end};
    VECTOR_EACH (segment, program.segments) {
        uint64_t offset = program.header.e_phoff - segment->p_offset;
        if (segment->p_type == PT_LOAD && offset < segment->p_filesz)
            image.program_headers = program.bias + segment->p_vaddr + offset;
        if (segment->p_type == PT_GNU_STACK)
            image.executable_stack = segment->p_flags & PF_X;
        if (segment->p_type == PT_INTERP)
            load_interpreter(kernel, task, &program, segment, &image);
    }
    task->group->heap_start = task->group->heap_end =
        program.header.e_type == ET_DYN ? ARCH_HEAP_START : image.end;
    VECTOR_FREE(program.segments);
    return image;
}
