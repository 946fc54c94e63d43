/* The threads that a program starts, and which of them turned out to be the JVM's. */
#include "recorder/starts.h"

enum { MAX_STARTS = 4096 };

void starts_observe(Starts *starts, const Engine *engine, const Record *record)
{
    bool is_thread = record->kind == RECORD_CLONE && record->clone.sharing == SHARES_PROCESS;
    bool is_start = is_thread ||
                    (record->kind == RECORD_SYSCALL && (record->event.number == SYS_setitimer ||
                                                        record->event.number == SYS_timer_settime));
    const Thread *thread =
        is_start || record->kind == RECORD_NAME ? engine_thread(engine, record->thread) : NULL;
    if (!thread)
        return;
    if (is_start && thread->role == ROLE_NONE && starts->by_program.count < MAX_STARTS)
        VECTOR_PUSH(starts->by_program, (Start){is_thread ? record->clone.child : 0, false});
    VECTOR_EACH (start, starts->by_program)
        start->is_jvms_own |= start->thread == record->thread && thread->role != ROLE_NONE;
}

/* A JVM's launcher starts the main thread first, before any of the JVM's own. */
uint64_t starts_finish(Starts *starts)
{
    const Start *list = starts->by_program.items;
    size_t count = starts->by_program.count;
    size_t index = 0;
    while (index < count && !list[index].is_jvms_own)
        index++;
    if (index == count)
        index = 0;
    while (index < count && list[index].is_jvms_own)
        index++;
    VECTOR_FREE(starts->by_program);
    return index < count ? index + 1 : 0;
}
