/* Following the threads' names. */
#include "recorder/cast.h"

#include "recorder/platform.h"

#define FIRST_THREAD "main"

Member *cast_member(Cast *cast, uint64_t id)
{
    size_t index;
    VECTOR_SEARCH(index, cast->members, member, (uint64_t)member->id < id);
    if (index == cast->members.count || (uint64_t)cast->members.items[index].id != id)
        VECTOR_INSERT(cast->members, index, (Member){.id = (int32_t)id});
    return &cast->members.items[index];
}

void cast_refresh(Cast *cast, const Thread *thread)
{
    Member *member = cast_member(cast, (uint64_t)thread->id);
    char name[sizeof member->name] = "";
    if (thread->process->space && platform_is_jvm(thread->process->space))
        symbols_java_name(cast->symbols, thread, name, sizeof name);
    member->is_jvms_own = thread->role != ROLE_NONE;
    member->is_named |= *name || member->is_jvms_own;
    snprintf(member->name, sizeof member->name, "%s",
             *name                           ? name
             : member == cast->members.items ? FIRST_THREAD
                                             : thread->name);
}

const Thread *cast_observe(Cast *cast, const Record *record)
{
    RecordKind kind = record->kind;
    if (kind == RECORD_THREAD_EXIT || kind == RECORD_PROCESS_EXIT)
        cast_member(cast, record->thread)->has_ended = true;
    const Thread *thread = kind == RECORD_NAME || kind == RECORD_CLONE || kind == RECORD_WAIT
                               ? engine_thread(cast->engine, record->thread)
                               : NULL;
    if (!thread)
        return NULL;
    /* JDK 8 never tells the kernel, nor does any JVM of its main thread. */
    if (kind == RECORD_NAME || !cast_member(cast, record->thread)->is_named)
        cast_refresh(cast, thread);
    const Thread *child =
        kind == RECORD_CLONE ? engine_thread(cast->engine, record->clone.child) : NULL;
    if (!child)
        return kind == RECORD_NAME ? thread : NULL;
    Member *member = cast_member(cast, record->clone.child);
    snprintf(member->name, sizeof member->name, "%s", thread->name);
    return platform_is_jvm(thread->process->space) ? NULL : child;
}

static bool has_name(const Member *member, const char *name)
{
    size_t length = strlen(name);
    if (length && name[length - 1] == '*')
        return strncmp(member->name, name, length - 1) == 0;
    bool may_be_cut = strlen(member->name) == THREAD_NAME_SIZE - 1;
    return strncmp(member->name, name, may_be_cut ? THREAD_NAME_SIZE - 1 : SIZE_MAX) == 0;
}

static uint32_t namesakes_up_to(const Cast *cast, int32_t id, const char *name)
{
    uint32_t count = 0;
    VECTOR_EACH (member, cast->members)
        count += member->id <= id && has_name(member, name);
    return count;
}

bool cast_matches(Cast *cast, int32_t id, const Actor *actor)
{
    return has_name(cast_member(cast, (uint64_t)id), actor->name) &&
           (!actor->ordinal || namesakes_up_to(cast, id, actor->name) == actor->ordinal);
}

Actor cast_actor(Cast *cast, int32_t id)
{
    Actor actor = {0};
    memcpy(actor.name, cast_member(cast, (uint64_t)id)->name, sizeof actor.name);
    if (strcmp(actor.name, FIRST_THREAD) != 0 && namesakes_up_to(cast, INT32_MAX, actor.name) > 1)
        actor.ordinal = namesakes_up_to(cast, id, actor.name);
    return actor;
}

void cast_tell_apart(const Cast *cast, Actor *actor)
{
    if (!actor->ordinal && strcmp(actor->name, FIRST_THREAD) != 0)
        actor->ordinal = namesakes_up_to(cast, INT32_MAX, actor->name) > 1;
}
