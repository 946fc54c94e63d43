/* Each file is a libdw session of its own, at the addresses that it was linked for, so one serves
 * every process that maps it. libdw searches symbols one by one; we sort them. */
#include "engine/symbols/modules.h"

#include "engine/symbols/demangle.h"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    uint64_t address;
    uint64_t size;
    const char *name;
} ElfSymbol;

/* One step of unwinding, as libdw's callbacks see it. */
typedef struct {
    Peek *peek;
    uint64_t bias;
    const CallFrame *frame;
    CallFrame *caller;
    unsigned frames_seen;
} Step;

struct ElfFile {
    uint64_t id;
    struct stat stamp; /* the program can rewrite a file and map it again */
    char name[sizeof((Place){0}.module)];
    Dwfl *session;
    Dwfl_Module *module; /* null if it is not an ELF file */
    uint64_t first_byte; /* the address of its offset 0 */
    uint64_t end;
    bool has_lines;
    bool is_sorted;
    VECTOR(ElfSymbol) symbols;
    Step step;
};

static pid_t no_more_threads(Dwfl *session, void *file, void **thread)
{
    (void)session, (void)file, (void)thread;
    return 0;
}

static bool get_thread(Dwfl *session, pid_t id, void *file, void **step)
{
    (void)session, (void)id;
    *step = &((ElfFile *)file)->step;
    return true;
}

static bool read_word(Dwfl *session, Dwarf_Addr address, Dwarf_Word *word, void *file)
{
    (void)session;
    *word = peek_word(((ElfFile *)file)->step.peek, address);
    return true;
}

static bool give_registers(Dwfl_Thread *thread, void *context)
{
    const Step *step = context;
    dwfl_thread_state_register_pc(thread, frame_instruction(step->frame) - step->bias);
    return dwfl_thread_state_registers(thread, 0, arch_frame_registers.count,
                                       step->frame->registers);
}

/* The host's debug files may be of another build, and a server for them is outside the trace. */
static int no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                         const char *path, const char *link, GElf_Word checksum, char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)path, (void)link, (void)checksum,
        (void)found;
    return -1;
}

static void measure(ElfFile *file, Elf *elf)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD) {
            file->first_byte = file->end ? file->first_byte : segment.p_vaddr - segment.p_offset;
            file->end = segment.p_vaddr + segment.p_memsz;
        }
}

static void open_session(ElfFile *file, int fd)
{
    static const Dwfl_Callbacks finders = {.find_debuginfo = no_debug_file};
    static const Dwfl_Thread_Callbacks unwinder = {.next_thread = no_more_threads,
                                                   .get_thread = get_thread,
                                                   .memory_read = read_word,
                                                   .set_initial_registers = give_registers};
    char magic[SELFMAG];
    if (pread(fd, magic, SELFMAG, 0) != SELFMAG || memcmp(magic, ELFMAG, SELFMAG) != 0)
        return;
    int own = (int)must(fcntl(fd, F_DUPFD_CLOEXEC, 0), "read a mapped file's symbols");
    file->session = dwfl_begin(&finders);
    file->module = dwfl_report_elf(file->session, file->name, file->name, own, 0, true);
    dwfl_report_end(file->session, NULL, NULL);
    if (!file->module) {
        close(own);
        return;
    }
    Dwarf_Addr bias;
    Elf *elf = dwfl_module_getelf(file->module, &bias);
    measure(file, elf);
    dwfl_attach_state(file->session, elf, 1, &unwinder, file);
    /* libdw would look on the host for the part that is kept in another file. */
    Dwarf *dwarf = dwfl_module_getdwarf(file->module, &bias);
    const char *other;
    const void *other_id;
    file->has_lines = dwarf && !dwelf_dwarf_gnu_debugaltlink(dwarf, &other, &other_id);
}

static void close_file(ElfFile *file)
{
    dwfl_end(file->session);
    VECTOR_FREE(file->symbols);
}

static ElfFile *file_for(ElfFiles *files, const MappedFile *copy)
{
    size_t index;
    VECTOR_SEARCH(index, *files, known, (*known)->id < copy->id);
    if (index == files->count || files->items[index]->id != copy->id)
        VECTOR_INSERT(*files, index, allocate_zeroed(sizeof(ElfFile)));
    ElfFile *file = files->items[index];
    struct stat stamp;
    must(fstat(copy->fd, &stamp), "read a mapped file's symbols");
    if (!file->id || stamp.st_size != file->stamp.st_size ||
        memcmp(&stamp.st_mtim, &file->stamp.st_mtim, sizeof stamp.st_mtim) != 0) {
        close_file(file);
        *file = (ElfFile){.id = copy->id, .stamp = stamp};
        snprintf(file->name, sizeof file->name, "%s", basename(copy->name));
        open_session(file, copy->fd);
    }
    return file;
}

void elf_files_free(ElfFiles *files)
{
    VECTOR_EACH (file, *files) {
        close_file(*file);
        free(*file);
    }
    VECTOR_FREE(*files);
}

Module module_at(ElfFiles *files, const Space *space, uint64_t address)
{
    const Region *first = space->regions.items;
    const Region *region = region_at(space, address);
    if (region && !region->file && region > first)
        region--;
    if (!region || !region->file || region->flags & MAPPING_SHARED)
        return (Module){0};
    while (region > first && region[-1].file == region->file)
        region--;
    ElfFile *file = file_for(files, region->file);
    uint64_t bias = region->start - region->offset - file->first_byte;
    return file->module && address - bias < file->end ? (Module){file, bias} : (Module){0};
}

/* Of several names for one address, the one that programs use comes last. */
static int by_address(const void *left, const void *right)
{
    const ElfSymbol *a = left;
    const ElfSymbol *b = right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    int underscores = (int)strspn(b->name, "_") - (int)strspn(a->name, "_");
    return underscores ? underscores : strcmp(b->name, a->name);
}

static void sort_symbols(ElfFile *file)
{
    if (file->is_sorted)
        return;
    file->is_sorted = true;
    for (int i = 0, count = dwfl_module_getsymtab(file->module); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        GElf_Word section;
        const char *name =
            dwfl_module_getsym_info(file->module, i, &symbol, &address, &section, NULL, NULL);
        if (name && symbol.st_size && section != SHN_UNDEF &&
            GELF_ST_TYPE(symbol.st_info) != STT_TLS)
            VECTOR_PUSH(file->symbols, (ElfSymbol){address, symbol.st_size, name});
    }
    if (file->symbols.count)
        qsort(file->symbols.items, file->symbols.count, sizeof(ElfSymbol), by_address);
}

static void find_line(const ElfFile *file, uint64_t address, Place *place)
{
    Dwfl_Line *entry = file->has_lines ? dwfl_module_getsrc(file->module, address) : NULL;
    int line = 0;
    const char *source = entry ? dwfl_lineinfo(entry, NULL, &line, NULL, NULL, NULL) : NULL;
    if (source && line > 0) {
        snprintf(place->source, sizeof place->source, "%s", basename(source));
        place->line = (uint32_t)line;
    }
}

Place module_place(Module module, uint64_t address, bool is_return)
{
    ElfFile *file = module.file;
    Place place = {.kind = PLACE_NATIVE, .pc = address, .offset = address - module.bias};
    snprintf(place.module, sizeof place.module, "%s", file->name);
    uint64_t within = place.offset - is_return;
    sort_symbols(file);
    size_t index;
    VECTOR_SEARCH(index, file->symbols, symbol, symbol->address <= within);
    const ElfSymbol *symbol = index ? &file->symbols.items[index - 1] : NULL;
    if (symbol && within - symbol->address < symbol->size) {
        place.offset -= symbol->address;
        demangle(symbol->name, place.name, sizeof place.name);
        find_line(file, within, &place);
    }
    return place;
}

uint64_t module_next_boundary(Module module, uint64_t address)
{
    ElfFile *file = module.file;
    uint64_t within = address - module.bias;
    sort_symbols(file);
    size_t index;
    VECTOR_SEARCH(index, file->symbols, symbol, symbol->address <= within);
    uint64_t next = index < file->symbols.count ? file->symbols.items[index].address : file->end;
    const ElfSymbol *symbol = index ? &file->symbols.items[index - 1] : NULL;
    bool is_inside = symbol && within - symbol->address < symbol->size;
    return module.bias + (is_inside ? smaller(next, symbol->address + symbol->size) : next);
}

uint64_t module_lookup(Module module, const char *name)
{
    size_t length = strlen(name);
    sort_symbols(module.file);
    VECTOR_EACH (symbol, module.file->symbols)
        if (strncmp(symbol->name, name, length) == 0 && strchr("@", symbol->name[length]))
            return symbol->address + module.bias;
    return 0;
}

/* A register that the information does not mention has kept its value. */
static int take_caller(Dwfl_Frame *state, void *context)
{
    Step *step = context;
    if (!step->frames_seen++)
        return DWARF_CB_OK;
    *step->caller = *step->frame;
    step->caller->is_interrupted = false;
    dwfl_frame_pc(state, &step->caller->pc, NULL);
    for (unsigned i = 0; i < arch_frame_registers.count; i++) {
        Dwarf_Word value;
        if (dwfl_frame_reg(state, i, &value) == 0)
            step->caller->registers[i] = value;
    }
    return DWARF_CB_ABORT;
}

Unwound module_unwind(Module module, Peek *peek, const CallFrame *frame, CallFrame *caller)
{
    ElfFile *file = module.file;
    Dwarf_Addr bias;
    Dwarf_CFI *table = dwfl_module_eh_cfi(file->module, &bias);
    Dwarf_Frame *rule;
    if (!table || dwarf_cfi_addrframe(table, frame_instruction(frame) - module.bias - bias, &rule))
        return UNWOUND_WITHOUT_INFORMATION;
    bool is_signal_frame;
    dwarf_frame_info(rule, NULL, NULL, &is_signal_frame);
    free(rule);
    if (is_signal_frame)
        return UNWOUND_SIGNAL_FRAME;
    file->step = (Step){peek, module.bias, frame, caller, 0};
    dwfl_getthread_frames(file->session, 1, take_caller, &file->step);
    return file->step.frames_seen > 1 ? UNWOUND_TO_CALLER : UNWOUND_TO_END;
}
