/* What runs teach their snapshot. The structure is shared with the runs, which only add to it. */
#include "engine/snapshot.h"

enum {
    MAX_CODE_LESSONS = 1 << 16,
    WORTH_APPLYING = 16, /* saving the window again costs about as much as this many stops do */
};

typedef struct {
    uint64_t pc;
    unsigned kind;
} CodeLesson;

struct Lessons {
    Space *space;
    uint64_t last_file;
    bool spoiled;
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
    return lessons->code_count >= WORTH_APPLYING && apply_code(lessons) > 0;
}
