/* Saving and restoring what a run shares with its snapshot. */
#include "engine/snapshot.h"

#include "engine/memory/watch.h"

#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    int fd; /* our copy of the program's */
    off_t offset;
} SavedOffset;

struct Snapshot {
    Engine *engine;
    Process *process;
    Lessons *lessons;
    SavedMemory window;
    VECTOR(SavedMemory) shared;
    VECTOR(SavedOffset) offsets;
    pid_t copy; /* of the program, in the current run */
};

static void save_shared_files(Snapshot *snapshot)
{
    VECTOR_EACH (file, snapshot->engine->memory.files)
        if ((*file)->has_writable_view)
            VECTOR_PUSH(snapshot->shared, saved_take((*file)->fd, NULL, (*file)->size));
}

static void save_offsets(Snapshot *snapshot)
{
    Tracee *tracee = &snapshot->process->tracee;
    Descriptors open = tracee_descriptors(tracee);
    VECTOR_EACH (fd, open) {
        int ours = tracee_borrow_fd(tracee, *fd);
        VECTOR_PUSH(snapshot->offsets, (SavedOffset){ours, lseek(ours, 0, SEEK_CUR)});
    }
    VECTOR_FREE(open);
}

static bool is_mostly_in_use(Space *space, uint64_t start)
{
    size_t pages = HUGE_PAGE / space->memory->page_size;
    Scratch flags = window_scratch(space->window, NULL, pages);
    tracee_call(space_tracee(space), CALL(SYS_mincore, start, HUGE_PAGE, flags.remote));
    size_t used = 0;
    for (size_t i = 0; i < pages; i++)
        used += ((const uint8_t *)flags.local)[i] & 1;
    return used > pages * 3 / 4;
}

/* A fork takes time for each page, whatever its size, so a large heap goes on huge pages. */
static void use_huge_pages(Space *space)
{
    enum { SMALLEST_HEAP = 128 << 20 };
    VECTOR_EACH (region, space->regions) {
        if (region->file || region->protection != (PROT_READ | PROT_WRITE) ||
            region->flags & MAPPING_UNRESERVED || region->end - region->start < SMALLEST_HEAP)
            continue;
        for (uint64_t at = align_up(region->start, HUGE_PAGE); at + HUGE_PAGE <= region->end;
             at += HUGE_PAGE)
            if (is_mostly_in_use(space, at))
                tracee_call(space_tracee(space), CALL(SYS_madvise, at, HUGE_PAGE, ADVICE_COLLAPSE));
    }
}

void snapshot_save_window(Snapshot *snapshot)
{
    watch_close_pages(&snapshot->engine->memory);
    tracee_flush(&snapshot->process->tracee);
    saved_free(&snapshot->window);
    const Window *window = snapshot->process->space->window;
    snapshot->window = saved_take(window->fd, window->base, WINDOW_SIZE);
}

Snapshot *snapshot_take(Engine *engine)
{
    Snapshot *snapshot = allocate_zeroed(sizeof *snapshot);
    snapshot->engine = engine;
    snapshot->process = engine->processes.items[0];
    Space *space = snapshot->process->space;
    snapshot->lessons = lessons_create(space);
    use_huge_pages(space);
    save_shared_files(snapshot);
    save_offsets(snapshot);
    snapshot_save_window(snapshot);
    return snapshot;
}

pid_t snapshot_fork(Snapshot *snapshot)
{
    snapshot->copy = tracee_fork_detached(&snapshot->process->tracee);
    pid_t run = (pid_t)must(fork(), "start a run");
    if (!run) {
        tracee_adopt(&snapshot->process->tracee, snapshot->copy);
        snapshot->engine->lessons = snapshot->lessons;
    }
    return run;
}

bool snapshot_restore(Snapshot *snapshot)
{
    /* The run's processes are our children. They are dead, or dying with their tracer. */
    tracee_reap(snapshot->copy);
    while (waitpid(-1, NULL, WNOHANG | __WALL) > 0)
        continue;
    saved_restore(&snapshot->window);
    VECTOR_EACH (memory, snapshot->shared)
        saved_restore(memory);
    VECTOR_EACH (saved, snapshot->offsets)
        lseek(saved->fd, saved->offset, SEEK_SET);
    if (lessons_spoiled(snapshot->lessons))
        return false;
    if (lessons_apply(snapshot->lessons))
        snapshot_save_window(snapshot);
    return true;
}
