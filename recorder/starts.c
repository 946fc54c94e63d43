/* The threads that a program starts, and which of them turned out to be the JVM's. */
#include "recorder/starts.h"

enum {
    MAX_STARTS = 4096,
    SHORTEST_PHASE_TICKS = 2000000, /* less would cost less to run again than a snapshot does */
    SHORTEST_PHASE_SHARE = 5
};

bool record_is_start(const Record *record)
{
    if (record->kind == RECORD_SYSCALL)
        return record->event.number == SYS_setitimer || record->event.number == SYS_timer_settime;
    return record->kind == RECORD_CLONE && record->clone.sharing == SHARES_PROCESS;
}

void starts_observe(Starts *starts, const Record *record, Role role)
{
    starts->ticks += record_is_event(record->kind) ? record->event.ticks : 0;
    if (record_is_start(record) && role == ROLE_NONE && starts->by_program.count < MAX_STARTS)
        VECTOR_PUSH(
            starts->by_program,
            (Start){record->kind == RECORD_CLONE ? record->clone.child : 0, starts->ticks, false});
    if (record->kind == RECORD_NAME && role != ROLE_NONE)
        VECTOR_EACH (start, starts->by_program)
            start->is_jvms_own |= start->thread == record->thread;
}

/* A JVM's launcher starts the main thread first, before any of the JVM's own. */
Phases starts_finish(Starts *starts)
{
    const Start *list = starts->by_program.items;
    size_t count = starts->by_program.count;
    size_t index = 0;
    while (index < count && !list[index].is_jvms_own)
        index++;
    Phases phases = {0};
    uint64_t shortest = 0, latest = 0;
    for (index = index == count ? 0 : index; index < count; index++) {
        if (list[index].is_jvms_own)
            continue;
        phases.last_start = index + 1;
        if (list[index].ticks - latest >= shortest && phases.count < MAX_PHASES)
            phases.starts[phases.count++] = index + 1;
        latest = list[index].ticks;
        if (!shortest)
            shortest =
                larger((starts->ticks - latest) / SHORTEST_PHASE_SHARE, SHORTEST_PHASE_TICKS);
    }
    VECTOR_FREE(starts->by_program);
    return phases;
}
