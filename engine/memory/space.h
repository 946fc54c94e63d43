/* The program's memory: a model of each address space, kept in step with the real one. Recording
 * and replay change memory only through here, so both get the same layout.
 *
 * A mapped file is never the file itself but our copy of it, which nothing outside can change. */
#ifndef ENGINE_MEMORY_SPACE_H
#define ENGINE_MEMORY_SPACE_H

#include "base/store.h"
#include "engine/memory/saved.h"
#include "engine/tracee/tracee.h"
#include "trace/record.h"

#include <sys/mman.h>

typedef struct {
    uint64_t id;
    int fd;
    uint64_t size;
    char *name;
    const uint8_t *borrowed; /* our view of it, if `fd` is the store's and so cannot change */
    bool code_may_differ;    /* from the file: an executable page has been writable */
    bool is_mapped;          /* as of memory_mark_mapped_files */
    bool has_code;           /* some of it has been translated */
    bool has_writable_view;  /* or has had one */
    uint32_t other_users;    /* checkpoints */
    SavedMemory *original;   /* what it held until its first change, if it had other users then */
    uint64_t truncations;
    struct Forecast *forecast; /* null until it has been looked for */
} MappedFile;

/* A region's flag that is the model's alone, and never in a trace. */
enum { MAPPING_WIPED_ON_FORK = 1 << 16 };

enum { MAX_AUXV_WORDS = 128 };

typedef struct {
    uint64_t words[MAX_AUXV_WORDS];
    size_t count;
} Auxv;

typedef struct {
    uint64_t start;
    uint64_t end;
    int protection;
    unsigned flags; /* MAPPING_* */
    MappedFile *file;
    uint64_t offset;
} Region;

/* A page that the program may write, but that is really read-only because it holds code. */
typedef struct {
    uint64_t address;
    bool aliased;
    uint32_t openings;
} WatchedPage;

typedef struct Memory Memory;

typedef struct {
    Memory *memory;
    VECTOR(Region) regions;      /* sorted */
    VECTOR(WatchedPage) watched; /* sorted */
    VECTOR(Tracee *) tracees;    /* more than one after vfork */
    Window *window;
    CodeCache *cache;
    Auxv auxv; /* as at exec; kept only while replaying */
} Space;

typedef struct {
    Space *space;
    uint64_t address;
    uint8_t *before;
} OpenPage;

struct Memory {
    uint64_t page_size;
    VECTOR(Space *) spaces;
    VECTOR(MappedFile *) files; /* sorted by id */
    VECTOR(OpenPage) open_pages;
};

static inline uint64_t region_offset_of(const Region *region, uint64_t address)
{
    return region->offset + (address - region->start);
}

static inline bool region_is_writable_view(const Region *region)
{
    return region->flags & MAPPING_SHARED && region->protection & PROT_WRITE;
}

/* regions.c: the model alone. */

/* The index of the first region that ends after `address`. */
size_t regions_from(const Space *space, uint64_t address);
const Region *region_at(const Space *space, uint64_t address);
const MappedFile *file_at(const Space *space, uint64_t address);

/* `region` points at each region that overlaps the range. The model must not change meanwhile. */
#define EACH_REGION(region, space, range)                                                      \
    for (const Region *(region) = (space)->regions.items + regions_from(space, (range).start); \
         (region) < (space)->regions.items + (space)->regions.count &&                         \
         (region)->start < (range).end;                                                        \
         (region)++)

Region region_clipped(const Region *region, Range range);
void regions_remove(Space *space, Range range);
void regions_insert(Space *space, Region region);
void regions_change(Space *space, Range range, int protection, unsigned set, unsigned cleared);

/* The end of what is mapped with all of `protection` from range.start on, at most range.end. */
uint64_t regions_allow_until(const Space *space, Range range, int protection);

/* Whether the program may have this range: whole pages, in user space, clear of the window. */
bool range_is_usable(const Space *space, Range range);
bool range_is_free(const Space *space, Range range);

/* Chooses an address for a new mapping; 0 if there is no room. */
uint64_t regions_find_room(const Space *space, uint64_t size);
uint64_t regions_find_room_in(const Space *space, uint64_t size, Range area);

/* space.c. Those that return a long give 0 or a negative errno. */

Space *space_create(Memory *memory, const CpuModel *cpu);
void space_join(Space *space, Tracee *tracee);

/* Destroys the space when its last tracee leaves. */
void space_leave(Space *space, Tracee *tracee);

/* Gives `child`, whose process has just been forked, its model. */
void space_inherit(Space *child, Space *parent);

/* A second model of the same window, which has no tracee yet. */
Space *space_copy(const Space *space, Memory *memory);
Tracee *space_tracee(const Space *space);

long space_map(Space *space, Region region);
long space_unmap(Space *space, Range range);
long space_protect(Space *space, Range range, int protection);
long space_remap(Space *space, Range from, Range to);
long space_advise(Space *space, Range range, int advice);

/* Changes the real mapping alone. */
long space_map_really(Space *space, const Region *region);
int real_protection(int protection);

/* All or nothing, and only what the program itself could read or write. */
bool space_read(const Space *space, uint64_t address, void *bytes, size_t size);
bool space_write(Space *space, uint64_t address, const void *bytes, size_t size);

/* Returns how many bytes there were before the first that the program could not read. */
size_t space_read_some(const Space *space, uint64_t address, void *bytes, size_t size);

/* checksum.c */

uint64_t space_checksum(const Space *space, const Region *region);

/* auxv.c */

void space_keep_auxv(Space *space, uint64_t stack);

/* Each gives 0 or null if there is none. */
uint64_t space_auxv_value(const Space *space, uint64_t type);
const MappedFile *space_executable(const Space *space);

/* borrowed.c. An engine that has checkpoints must not borrow. */

/* Takes the contents of a file that is not mapped yet from the store, if they are there. */
bool file_borrow(Memory *memory, MappedFile *file, StoreKey key);
void file_stop_borrowing(Memory *memory, MappedFile *file);

/* files.c */

/* A memfd of this size, or -1. */
int file_create(const char *name, uint64_t size);
long memory_add_file(Memory *memory, uint64_t id, uint64_t size, const char *name);
void memory_share_file(Memory *memory, MappedFile *file);
MappedFile *memory_file(const Memory *memory, uint64_t id);
void memory_mark_mapped_files(Memory *memory);
long memory_write_file(Memory *memory, MappedFile *file, uint64_t offset, const void *bytes,
                       size_t size);
long memory_resize_file(Memory *memory, MappedFile *file, uint64_t size);
void memory_drop_file(Memory *memory, MappedFile *file);

/* Comes before any change to the file, and before the program gets a way to change it. */
void file_keep_original(MappedFile *file);

/* Changes the size alone; no translation is dropped. */
long file_resize(MappedFile *file, uint64_t size);

#endif
