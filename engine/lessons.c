/* What runs teach their snapshot. The structure is shared with the runs, which only add to it. */
#include "engine/snapshot.h"

enum {
    MAX_CODE_LESSONS = 1 << 16,
    WORTH_APPLYING = 16, /* saving the window again costs about as much as this many stops do */
    ACCESSES_TO_LEARN_FROM = 20000000,
    MAX_STOPS_PER_RUN = 400
};

typedef struct {
    uint64_t pc;
    unsigned kind;
} CodeLesson;

struct Lessons {
    Space *space;
    uint64_t last_file;
    bool spoiled;
    bool sought_sites;
    bool has_new_sites;
    uint64_t site_count;
    uint64_t total_weight;
    size_t code_count;
    SharingSite probed[SITE_SLOTS];
    CodeLesson code[MAX_CODE_LESSONS];
    SharingSite sites[SITE_SLOTS]; /* whose weights are still what learning found */
};

/* The interpreter's instructions serve every method, so its sites are told apart by bytecode. */
static void find_interpreter(Space *space)
{
    enum { SEARCHED = 4 << 20, LARGEST_INTERPRETER = 512 << 10, FEWEST_DISPATCHES = 100 };
    static const char dispatch[] = ARCH_INTERPRETER_DISPATCH;
    uint8_t *code = allocate_zeroed(SEARCHED);
    VECTOR_EACH (region, space->regions) {
        size_t size = smaller(region->end - region->start, SEARCHED);
        if (region->file || !(region->protection & PROT_EXEC) ||
            !space_read(space, region->start, code, size))
            continue;
        const uint8_t *first = memmem(code, size, dispatch, strlen(dispatch));
        const uint8_t *last = first;
        const uint8_t *end =
            first ? code + smaller(size, (size_t)(first - code) + LARGEST_INTERPRETER) : NULL;
        size_t count = 0;
        for (const uint8_t *at = first; at;
             at = memmem(at + 1, (size_t)(end - at - 1), dispatch, strlen(dispatch)), count++)
            last = at;
        if (count >= FEWEST_DISPATCHES) {
            space->window->facts->interpreter_start = region->start + (uint64_t)(first - code);
            space->window->facts->interpreter_size = (uint64_t)(last - first);
        }
    }
    free(code);
}

Lessons *lessons_create(Space *space)
{
    Lessons *lessons =
        mmap(NULL, sizeof *lessons, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    must(lessons == MAP_FAILED ? -1 : 0, "take a snapshot");
    lessons->space = space;
    lessons->last_file = VECTOR_LAST(space->memory->files)->id;
    find_interpreter(space);
    return lessons;
}

void lessons_note_code(Lessons *lessons, uint64_t pc, unsigned kind)
{
    if (lessons && lessons->code_count < MAX_CODE_LESSONS)
        lessons->code[lessons->code_count++] = (CodeLesson){pc, kind};
}

void lessons_note_file(Lessons *lessons, const MappedFile *changed)
{
    if (lessons && changed->id <= lessons->last_file)
        lessons->spoiled = true;
}

bool lessons_spoiled(const Lessons *lessons)
{
    return lessons->spoiled;
}

uint64_t lessons_site_count(const Lessons *lessons)
{
    return lessons->site_count;
}

static SharingSite *sites_in_window(const Space *space)
{
    return (SharingSite *)(space->window->base + WINDOW_SITES);
}

static bool is_wanted(void *context, const Instruction *instruction, uint64_t fingerprint)
{
    (void)fingerprint;
    const Lessons *lessons = context;
    const SharingSite *site = lessons->sought_sites
                                  ? NULL
                                  : site_slot((SharingSite *)lessons->probed, instruction->pc, 0);
    return instruction->may_access && (!site || site->pc);
}

void lessons_seek_sites(Engine *engine)
{
    Space *space = engine->lessons->space;
    engine->lessons->sought_sites = true;
    memset(sites_in_window(space), 0, SITE_SLOTS * sizeof(SharingSite));
    space->window->mailbox->probing = (Probing){.accesses_left = ACCESSES_TO_LEARN_FROM};
    engine->probed_roles = 1;
    cache_choose_probes(space->cache, (ProbeChooser){is_wanted, engine->lessons});
    cache_flush(space->cache);
}

void lessons_arm_sites(Engine *engine, uint64_t seed, uint64_t armed)
{
    const Lessons *lessons = engine->lessons;
    engine->probed_roles = 1;
    lessons->space->window->mailbox->probing =
        (Probing){.seed = seed,
                  .chance = (armed << 32) / larger(lessons->total_weight, 1),
                  .stops_left = MAX_STOPS_PER_RUN};
}

void lessons_collect_sites(Lessons *lessons)
{
    const SharingSite *found = sites_in_window(lessons->space);
    for (size_t i = 0; lessons->sought_sites && i < SITE_SLOTS && lessons->site_count < MAX_SITES;
         i++) {
        SharingSite *site =
            found[i].pc ? site_slot(lessons->sites, found[i].pc, found[i].bytecode) : NULL;
        if (!site || (site->weight | found[i].weight) == site->weight)
            continue;
        lessons->site_count += !site->pc;
        lessons->has_new_sites = true;
        *site = (SharingSite){found[i].pc, found[i].bytecode, site->weight | found[i].weight, 0};
    }
    lessons->sought_sites = false;
}

/* Every program shares memory in the JVM and the C library, and seldom with a bug. */
static uint32_t weight_of(const Space *space, const SharingSite *site)
{
    static const char *const common[] = {"libjvm.so", "libj9",        "libc.so",   "libpthread",
                                         "ld-linux",  "libjimage.so", "libjava.so"};
    const Region *region = region_at(space, site->pc);
    uint32_t weight = site->weight & SITE_CONTENDS ? 64 : 16;
    for (size_t i = 0; region && region->file && i < COUNT_OF(common); i++)
        if (strncmp(basename(region->file->name), common[i], strlen(common[i])) == 0)
            return weight / 16;
    return weight;
}

static void apply_sites(Lessons *lessons)
{
    Space *space = lessons->space;
    SharingSite *table = sites_in_window(space);
    memcpy(table, lessons->sites, sizeof lessons->sites);
    lessons->total_weight = 0;
    cache_choose_probes(space->cache, (ProbeChooser){is_wanted, lessons});
    for (SharingSite *site = table; site < table + SITE_SLOTS; site++)
        if (site->pc) {
            site->weight = weight_of(space, site);
            lessons->total_weight += site->weight;
            site_slot(lessons->probed, site->pc, 0)->pc = site->pc;
            cache_invalidate(space->cache, (Range){site->pc, site->pc + 1}, CHANGE_PATCH);
        }
}

/* Code that a run generated or loaded is not here, where there are zeros or nothing. */
static size_t apply_code(Lessons *lessons)
{
    CodeCache *cache = lessons->space->cache;
    size_t applied = 0;
    for (const CodeLesson *lesson = lessons->code; lesson < lessons->code + lessons->code_count;
         lesson++) {
        Instruction instruction;
        uint32_t extent = cache_extent(cache);
        if (!cache_decode(cache, lesson->pc, &instruction) || instruction.likely_data)
            continue;
        if (lesson->kind == LESSON_GUARD)
            applied += cache_guard_store(cache, lesson->pc);
        else
            applied += cache_enter(cache, lesson->pc, (EntryKind)lesson->kind) &&
                       cache_extent(cache) != extent;
    }
    lessons->code_count = 0;
    return applied;
}

bool lessons_apply(Lessons *lessons)
{
    bool changed = lessons->has_new_sites;
    if (changed)
        apply_sites(lessons);
    lessons->has_new_sites = false;
    return (lessons->code_count >= WORTH_APPLYING && apply_code(lessons) > 0) || changed;
}
