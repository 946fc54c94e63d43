/* Taking a checkpoint and returning to one are the same operation: copying an engine. */
#include "engine/checkpoint.h"

#include "engine/memory/watch.h"

typedef struct {
    MappedFile *file;
    uint64_t size;
    uint64_t truncations;
    bool is_mapped_privately;
    bool is_saved; /* most files never change; if one does, it keeps its own `original` */
    SavedMemory contents;
} KeptFile;

typedef struct {
    Window *window;
    SavedMemory contents;
} KeptWindow;

struct Checkpoint {
    Engine *frozen;
    VECTOR(KeptWindow) windows;
    VECTOR(KeptFile) files;
    CheckpointSize size;
};

/* What the program has asked a fork to leave out, our own fork must have. */
static void advise_forks(const Space *space, Tracee *tracee, bool as_the_program_asked)
{
    static const struct {
        unsigned flag;
        int advice[2];
    } kinds[] = {{MAPPING_NOT_INHERITED, {MADV_DOFORK, MADV_DONTFORK}},
                 {MAPPING_WIPED_ON_FORK, {MADV_KEEPONFORK, MADV_WIPEONFORK}}};
    VECTOR_EACH (region, space->regions)
        for (size_t i = 0; i < COUNT_OF(kinds); i++)
            if (region->flags & kinds[i].flag)
                tracee_call(tracee, CALL(SYS_madvise, region->start, region->end - region->start,
                                         kinds[i].advice[as_the_program_asked]));
}

static void copy_tracee(Process *process, Process *copy)
{
    Space *space = copy->space;
    if (space->tracees.count) { /* a vfork child */
        long result = tracee_fork(space_tracee(space), &copy->tracee, NULL);
        if (result < 0)
            fail("cannot copy the program's process: %s", strerror((int)-result));
    } else {
        advise_forks(space, &process->tracee, false);
        tracee_copy(&process->tracee, &copy->tracee);
        advise_forks(space, &process->tracee, true);
        advise_forks(space, &copy->tracee, true);
    }
    space_join(space, &copy->tracee);
}

/* Processes that share a space must share its copy, which is known by its window. */
static Space *copy_space_once(const Space *space, Memory *memory)
{
    VECTOR_EACH (copy, memory->spaces)
        if ((*copy)->window == space->window)
            return *copy;
    return space_copy(space, memory);
}

static Engine *copy_engine(const Engine *engine)
{
    Engine *copy = duplicate(engine, sizeof *engine);
    copy->memory = (Memory){.page_size = engine->memory.page_size};
    VECTOR_EACH (file, engine->memory.files)
        memory_share_file(&copy->memory, *file);
    VECTOR_DETACH(copy->processes);
    VECTOR_EACH (slot, copy->processes) {
        Process *process = *slot;
        *slot = duplicate(process, sizeof *process);
        (*slot)->space = copy_space_once(process->space, &copy->memory);
        copy_tracee(process, *slot);
    }
    VECTOR_DETACH(copy->threads);
    VECTOR_EACH (slot, copy->threads) {
        *slot = duplicate(*slot, sizeof **slot);
        (*slot)->process = engine_process(copy, (uint64_t)(*slot)->process->id);
    }
    return copy;
}

static uint64_t listed_size(const char *listing, const char *label)
{
    const char *line = strstr(listing, label);
    return line ? strtoull(line + strlen(label), NULL, 10) * KIB : 0;
}

static void count_pages(const Tracee *tracee, CheckpointSize *size)
{
    char *path = format_text("/proc/%d/smaps_rollup", tracee->pid);
    char *listing = read_text_file(path);
    if (!listing)
        fail("cannot read %s; Reprise needs /proc", path);
    uint64_t pages = listed_size(listing, "Anonymous:");
    size->pages += pages;
    size->fresh_pages += smaller(pages, listed_size(listing, "Private_Dirty:"));
    free(listing);
    free(path);
}

static KeptFile keep_file(const Memory *memory, MappedFile *file)
{
    KeptFile kept = {.file = file,
                     .size = file->size,
                     .truncations = file->truncations,
                     .is_saved = file->has_writable_view || file->original};
    if (kept.is_saved)
        kept.contents = saved_take(file->fd, NULL, file->size);
    VECTOR_EACH (space, memory->spaces)
        VECTOR_EACH (region, (*space)->regions)
            kept.is_mapped_privately |= region->file == file && !(region->flags & MAPPING_SHARED);
    return kept;
}

Checkpoint *checkpoint_take(Engine *engine)
{
    watch_close_pages(&engine->memory);
    Checkpoint *checkpoint = allocate_zeroed(sizeof *checkpoint);
    VECTOR_EACH (space, engine->memory.spaces) {
        tracee_flush(space_tracee(*space));
        count_pages(space_tracee(*space), &checkpoint->size);
    }
    checkpoint->frozen = copy_engine(engine);
    VECTOR_EACH (space, engine->memory.spaces) {
        Window *window = (*space)->window;
        KeptWindow kept = {window, saved_take(window->fd, window->base, WINDOW_SIZE)};
        VECTOR_PUSH(checkpoint->windows, kept);
        checkpoint->size.copied += kept.contents.bytes_held + cache_model_size((*space)->cache);
    }
    VECTOR_EACH (file, engine->memory.files) {
        VECTOR_PUSH(checkpoint->files, keep_file(&engine->memory, *file));
        checkpoint->size.copied += VECTOR_LAST(checkpoint->files).contents.bytes_held;
    }
    return checkpoint;
}

bool checkpoint_is_spoiled(const Checkpoint *checkpoint)
{
    VECTOR_EACH (kept, checkpoint->files)
        if (kept->is_mapped_privately && kept->truncations != kept->file->truncations)
            return true;
    return false;
}

Engine *checkpoint_restore(Checkpoint *checkpoint)
{
    VECTOR_EACH (kept, checkpoint->windows) {
        saved_restore(&kept->contents);
        kept->window->queued_calls = 0;
    }
    VECTOR_EACH (kept, checkpoint->files) {
        const SavedMemory *contents = kept->is_saved ? &kept->contents : kept->file->original;
        if (!contents)
            continue;
        must(file_resize(kept->file, kept->size), "restore a mapped file");
        kept->truncations = kept->file->truncations;
        saved_restore(contents);
    }
    Engine *engine = copy_engine(checkpoint->frozen);
    placement_pin(engine);
    return engine;
}

CheckpointSize checkpoint_size(const Checkpoint *checkpoint)
{
    return checkpoint->size;
}

void checkpoint_destroy(Checkpoint *checkpoint)
{
    VECTOR_EACH (kept, checkpoint->windows)
        saved_free(&kept->contents);
    VECTOR_EACH (kept, checkpoint->files)
        saved_free(&kept->contents);
    VECTOR_FREE(checkpoint->windows);
    VECTOR_FREE(checkpoint->files);
    engine_destroy(checkpoint->frozen);
    free(checkpoint);
}
