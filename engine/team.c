/* Runners are threads of one process, since the runtime cannot leave its own. */
#include "engine/team.h"

_Static_assert(sizeof(Relay) <= WINDOW_FACTS - WINDOW_RELAY, "the facts follow the relay");

void team_begin(Team *team, const Engine *engine, Thread *first)
{
    team->relay = (Relay *)(first->process->space->window->base + WINDOW_RELAY);
    memset(team->relay, 0, offsetof(Relay, runners));
    team->relay->follows_script = engine->replaying;
    team->relay->call_time = NANOSECONDS_PER_SYSCALL;
    first->process->space->window->mailbox->gave_way = false;
    team->count = 0;
    team->data_read = 0;
    team->legs_read = 0;
    team_add(team, engine, first);
}

uint8_t team_find(const Team *team, const Thread *thread)
{
    for (uint8_t i = 0; i < team->count; i++)
        if (team->threads[i] == thread)
            return i;
    return NO_RUNNER;
}

uint8_t team_add(Team *team, const Engine *engine, Thread *thread)
{
    uint8_t number = team_find(team, thread);
    if (number != NO_RUNNER || !thread || team->count == RELAY_RUNNERS ||
        (team->count && thread->process != team->threads[0]->process))
        return number;
    Runner *runner = &team->relay->runners[team->count];
    if (team->count) /* the first's go through the mailbox */
        runner->registers = thread->registers;
    runner->needs_tls_call = arch_set_tls_call(thread->registers.tls, &runner->set_tls);
    runner->awaits_input = false;
    runner->id = thread->id;
    runner->cpu_number = engine_cpu_number(engine, thread);
    runner->cpu_time = thread->cpu_time;
    team->threads[team->count] = thread;
    team->relay->runner_count = team->count + 1;
    return team->count++;
}

const void *team_data(const Relay *relay, const Outcome *outcome)
{
    return (uint64_t)outcome->data + outcome->size <= RELAY_DATA ? relay->data + outcome->data
                                                                 : NULL;
}

/* Only a page that may hold code is ever watched, and only a file's can be missing. */
Range team_safe_memory(const Space *space, uint64_t address, bool for_stores)
{
    const Region *region = region_at(space, address);
    if (!region || !(region->protection & PROT_READ) ||
        (for_stores &&
         (region->protection != (PROT_READ | PROT_WRITE) || region->flags & MAPPING_SHARED)))
        return (Range){0, 0};
    uint64_t end = region->end;
    if (region->file)
        end = smaller(end, region->start +
                               (region->file->size - smaller(region->file->size, region->offset)));
    return (Range){region->start, end};
}
