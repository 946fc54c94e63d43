/* What runs teach their snapshot. The structure is shared with the runs, which only add to it. */
#include "engine/forecast.h"
#include "engine/snapshot.h"

enum {
    MAX_CODE_LESSONS = 1 << 16,
    WORTH_APPLYING = 600 /* saving the window again costs about as much as this many misses do */
};

typedef struct {
    uint64_t pc;
    unsigned kind;
} CodeLesson;

struct Lessons {
    Space *space;
    uint64_t last_file;
    bool spoiled;
    size_t misses; /* of runs, that the snapshot could have spared them */
    size_t code_count;
    CodeLesson code[MAX_CODE_LESSONS];
};

Lessons *lessons_create(Space *space)
{
    Lessons *lessons = allocate_shared(sizeof *lessons);
    lessons->space = space;
    lessons->last_file = VECTOR_LAST(space->memory->files)->id;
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

/* Code that a run generated or loaded is not here, where there are zeros or nothing. */
static bool is_here(CodeCache *cache, uint64_t pc)
{
    Instruction instruction;
    return cache_decode(cache, pc, &instruction) && !instruction.likely_data;
}

bool lessons_apply(Lessons *lessons)
{
    CodeCache *cache = lessons->space->cache;
    const CodeLesson *end = lessons->code + lessons->code_count;
    lessons->code_count = 0;
    for (const CodeLesson *lesson = lessons->code; lesson < end; lesson++)
        lessons->misses += !cache_find(cache, lesson->pc) && is_here(cache, lesson->pc);
    if (lessons->misses < WORTH_APPLYING)
        return false;
    lessons->misses = 0;
    for (const CodeLesson *lesson = lessons->code; lesson < end; lesson++)
        if (is_here(cache, lesson->pc) && lesson->kind == MISSED_GUARD)
            cache_guard_store(cache, lesson->pc);
        else if (is_here(cache, lesson->pc))
            cache_enter(cache, lesson->pc, (EntryKind)lesson->kind);
    return true;
}
