/* A turn that begins inside a relay has the policy's usual length, since no dice can be thrown. */
#include "recorder/pacer.h"

#include "recorder/hang.h"

static void list_ready(Team *team, Kernel *kernel, const Engine *engine, const Scheduler *scheduler)
{
    enum { MOST_READY = RELAY_RUNNERS / 2 };
    RelayRules *rules = &team->relay->rules;
    rules->first_ready = rules->ready_end = 0;
    VECTOR_EACH (candidate, scheduler->ready) {
        uint8_t runner = team->count < MOST_READY
                             ? team_add(team, engine, kernel_runnable(kernel, candidate->thread))
                             : NO_RUNNER;
        rules->ready[rules->ready_end++] = runner;
        if (runner == NO_RUNNER)
            return;
    }
}

bool pacer_prepare(Team *team, Kernel *kernel, const Engine *engine, const Scheduler *scheduler,
                   const Turn *turn)
{
    if (!scheduler->policy->relayed_turn || scheduler->holds.count)
        return false;
    team_begin(team, engine, engine_thread(engine, (uint64_t)turn->thread));
    list_ready(team, kernel, engine, scheduler);
    if (!kernel_grant_relay(kernel, team))
        return false;
    for (uint8_t i = 0; i < team->count; i++)
        team->relay->runners[i].turn =
            scheduler->policy->relayed_turn *
            (team->threads[i]->role == ROLE_COMPILER ? scheduler_compiler_share(scheduler) : 1);
    RelayRules *rules = &team->relay->rules;
    rules->turn_left = turn->ticks;
    rules->leg_start = engine->ticks_since_anchor;
    rules->call_ticks = work_of(&(Record){0});
    rules->shortest_leg = SHORTEST_RUN_TICKS;
    rules->hints = turn->hints;
    return true;
}

void pacer_switch(Kernel *kernel, const Engine *engine, Scheduler *scheduler, Turn *turn,
                  const Stop *stop, const Thread *next)
{
    if ((stop->leg->is_call && kernel_claim(kernel, turn->thread)) ||
        !scheduler_next(scheduler, turn, engine_now(engine)) ||
        kernel_claim(kernel, turn->thread) != next)
        engine_fail_corrupted(next);
    turn->ticks = stop->team->relay->runners[team_find(stop->team, next)].turn;
}
