/* Saving and restoring what a run shares with its snapshot. */
#include "engine/snapshot.h"

#include "engine/memory/watch.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    Range range;
    uint8_t *bytes;
} SavedPart;

/* The parts of a sparse memfd that hold data. */
typedef struct {
    int fd;
    uint8_t *base;
    uint64_t size;
    VECTOR(SavedPart) parts;
} SavedMemory;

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

static void save(SavedMemory *memory)
{
    VECTOR_EACH (part, memory->parts)
        free(part->bytes);
    memory->parts.count = 0;
    Range data;
    for (uint64_t from = 0; next_data(memory->fd, &from, memory->size, &data);) {
        uint8_t *bytes = reallocate(NULL, data.end - data.start);
        memcpy(bytes, memory->base + data.start, data.end - data.start);
        VECTOR_PUSH(memory->parts, (SavedPart){data, bytes});
    }
}

static void punch(const SavedMemory *memory, uint64_t start, uint64_t end)
{
    if (start < end)
        must(fallocate(memory->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)start,
                       (off_t)(end - start)),
             "restore a snapshot");
}

static void restore(const SavedMemory *memory)
{
    uint64_t restored = 0;
    VECTOR_EACH (part, memory->parts) {
        punch(memory, restored, part->range.start);
        memcpy(memory->base + part->range.start, part->bytes, part->range.end - part->range.start);
        restored = part->range.end;
    }
    punch(memory, restored, memory->size);
}

static void save_shared_files(Snapshot *snapshot)
{
    VECTOR_EACH (file, snapshot->engine->memory.files) {
        SavedMemory memory = {.fd = (*file)->fd, .size = (*file)->size};
        if (!(*file)->has_writable_view || !memory.size)
            continue;
        memory.base = mmap(NULL, memory.size, PROT_READ | PROT_WRITE, MAP_SHARED, memory.fd, 0);
        must(memory.base == MAP_FAILED ? -1 : 0, "take a snapshot");
        save(&memory);
        VECTOR_PUSH(snapshot->shared, memory);
    }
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

void snapshot_save_window(Snapshot *snapshot)
{
    watch_close_pages(&snapshot->engine->memory);
    tracee_flush(&snapshot->process->tracee);
    save(&snapshot->window);
}

Snapshot *snapshot_take(Engine *engine)
{
    Snapshot *snapshot = allocate_zeroed(sizeof *snapshot);
    snapshot->engine = engine;
    snapshot->process = engine->processes.items[0];
    Space *space = snapshot->process->space;
    snapshot->lessons = lessons_create(space);
    snapshot->window =
        (SavedMemory){.fd = space->window->fd, .base = space->window->base, .size = WINDOW_SIZE};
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
    restore(&snapshot->window);
    VECTOR_EACH (memory, snapshot->shared)
        restore(memory);
    VECTOR_EACH (saved, snapshot->offsets)
        lseek(saved->fd, saved->offset, SEEK_SET);
    if (lessons_spoiled(snapshot->lessons))
        return false;
    if (lessons_apply(snapshot->lessons))
        snapshot_save_window(snapshot);
    return true;
}
