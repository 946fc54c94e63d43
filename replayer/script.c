/* A script ends with a run to the first event that it cannot go past. */
#include "replayer/script.h"

typedef struct {
    Team *team;
    const Engine *engine;
    uint32_t cue_count;
    uint32_t runs;
    unsigned have_run; /* a bit for each runner */
    uint8_t running;
} Script;

static uint8_t runner_of(const Script *script, const Record *record)
{
    return team_add(script->team, script->engine, engine_thread(script->engine, record->thread));
}

static bool add(Script *script, Cue cue)
{
    if (script->cue_count == RELAY_CUES)
        return false;
    script->team->relay->cues[script->cue_count++] = cue;
    return true;
}

static bool add_run(Script *script, const Record *event)
{
    uint8_t runner = runner_of(script, event);
    if (runner == NO_RUNNER)
        return false;
    const Thread *thread = script->team->threads[runner];
    uint64_t done = script->have_run >> runner & 1 ? 0 : thread->ticks - thread->ticks_at_event;
    uint64_t ticks =
        saturating_add(event->event.ticks, event->kind == RECORD_PREEMPT ? 0 : EVENT_SPARE_TICKS);
    script->have_run |= 1U << runner;
    script->running = runner;
    return ticks > done && ticks < UINT32_MAX &&
           add(script,
               (Cue){CUE_RUN, runner,
                     .run = {ticks - done, event->event.pc, event->kind == RECORD_SYSCALL}});
}

/* A write's address, like an output's, is its first field. */
static bool add_move(Script *script, const Record *move, CueKind kind, uint64_t size)
{
    Relay *relay = script->team->relay;
    const Process *process = script->team->threads[0]->process;
    const Thread *thread = engine_thread(script->engine, move->thread);
    Range safe = team_safe_memory(process->space, move->value, kind == CUE_WRITE);
    if (!thread || thread->process != process || move->value >= safe.end ||
        size > safe.end - move->value || size > RELAY_DATA - relay->data_size)
        return false;
    Cue cue = {(uint8_t)kind, .move = {move->value, relay->data_size, (uint32_t)size}};
    memcpy(relay->data + relay->data_size, move->data, move->size);
    relay->data_size += (uint32_t)align_up(size, sizeof(uint64_t));
    return add(script, cue);
}

const void *script_next_data(Team *team, size_t size)
{
    const void *data = team->relay->data + team->data_read;
    team->data_read += (uint32_t)align_up(size, sizeof(uint64_t));
    return data;
}

static bool can_be_passed(const Record *event)
{
    return event->kind == RECORD_SYSCALL || event->kind == RECORD_PREEMPT;
}

static bool add_effect(Script *script, const Record *effect)
{
    uint8_t runner;
    switch (effect->kind) {
    case RECORD_WAIT:
    case RECORD_WAKE:
    case RECORD_SAMPLE:
        return true;
    case RECORD_WRITE:
        return add_move(script, effect, CUE_WRITE, effect->size);
    case RECORD_OUTPUT:
        return !effect->size && add_move(script, effect, CUE_OUTPUT, effect->output.size);
    case RECORD_RESULT:
        runner = runner_of(script, effect);
        /* A thread that will not run here needs only the tracer's copy of its registers changed. */
        return (runner == NO_RUNNER && script->team->count == RELAY_RUNNERS) ||
               (runner != NO_RUNNER &&
                add(script, (Cue){CUE_RESULT, runner, .result = (long)effect->value}));
    case RECORD_CLOCK:
        runner = effect->thread ? script->running : NO_RUNNER;
        return (!effect->thread || effect->thread == (uint64_t)script->team->threads[runner]->id) &&
               add(script,
                   (Cue){CUE_CLOCK, runner, .clock = {effect->clock.advance, effect->clock.rate}});
    default:
        return false;
    }
}

bool script_prepare(Team *team, const Engine *engine, const Record *event,
                    const TraceReader *reader)
{
    if (!can_be_passed(event))
        return false;
    Script script = {.team = team, .engine = engine};
    team_begin(team, engine, engine_thread(engine, event->thread));
    if (!add_run(&script, event))
        return false;
    uint32_t last_run = 0;
    size_t ahead = 0;
    for (Record record; script.runs < RELAY_LEGS && reader_peek(reader, &ahead, &record);) {
        bool is_event = record_is_event(record.kind);
        if (!(is_event ? add_run(&script, &record) : add_effect(&script, &record)))
            break;
        if (is_event) {
            last_run = script.cue_count - 1;
            script.runs++;
        }
        if (is_event && !can_be_passed(&record))
            break;
    }
    team->relay->cues[last_run].run.pc = 0;
    return script.runs;
}
