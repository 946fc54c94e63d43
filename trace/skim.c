/* Totals are put out before each record that is kept, so it is read in the state that it had. */
#include "trace/skim.h"

#define STRETCH (16 * MIB)
#define LARGEST_SKIM (4 * MIB)

static const bool is_routine[RECORD_KINDS] = {
    [RECORD_PREEMPT] = true, [RECORD_SYSCALL] = true,   [RECORD_RESULT] = true,
    [RECORD_WRITE] = true,   [RECORD_OUTPUT] = true,    [RECORD_MAP] = true,
    [RECORD_UNMAP] = true,   [RECORD_PROTECT] = true,   [RECORD_REMAP] = true,
    [RECORD_ADVISE] = true,  [RECORD_FILE_DATA] = true, [RECORD_CLOCK] = true,
    [RECORD_WAIT] = true,    [RECORD_WAKE] = true,      [RECORD_CHECKSUM] = true};

static Tally *tally_of(Skim *skim, uint64_t thread)
{
    size_t index;
    VECTOR_SEARCH(index, skim->tallies, tally, tally->thread < thread);
    if (index == skim->tallies.count || skim->tallies.items[index].thread != thread)
        VECTOR_INSERT(skim->tallies, index, (Tally){.thread = thread});
    return &skim->tallies.items[index];
}

static void put_tally(Skim *skim, Tally *tally)
{
    if (tally->events)
        record_encode(&(Record){.kind = RECORD_TALLY,
                                .thread = tally->thread,
                                .tally = {tally->ticks, tally->events}},
                      &skim->records);
    if (tally->wait_changed)
        record_encode(&tally->wait, &skim->records);
    *tally = (Tally){.thread = tally->thread};
}

static void put_passed(Skim *skim)
{
    Record *passed = &skim->passed;
    if (passed->kind != RECORD_PASSED)
        return;
    passed->passed.anchor = skim->clock.line.anchor;
    passed->passed.rate = skim->clock.line.rate;
    passed->passed.ticks = skim->clock.ticks;
    record_encode(passed, &skim->records);
    *passed = (Record){0};
}

static void count(Skim *skim, const Record *record)
{
    RecordKind kind = record->kind;
    skim->passed.kind = RECORD_PASSED;
    skim->passed.passed.preemptions += kind == RECORD_PREEMPT;
    skim->passed.passed.system_calls += kind == RECORD_SYSCALL;
    skim->passed.passed.outputs += kind == RECORD_OUTPUT;
    if (record_is_event(kind)) {
        Tally *tally = tally_of(skim, record->thread);
        tally->ticks += record->event.ticks;
        tally->events++;
    } else if (kind == RECORD_WAIT || kind == RECORD_WAKE) {
        Tally *tally = tally_of(skim, record->thread);
        tally->wait = *record;
        tally->wait_changed = true;
    }
}

bool skim_frame(Skim *skim, const Bytes *frame)
{
    const uint8_t *end = frame->items + frame->count;
    Record record;
    for (const uint8_t *cursor = frame->items; record_decode(&cursor, end, &record);) {
        if (is_routine[record.kind]) {
            count(skim, &record);
        } else {
            put_passed(skim);
            put_tally(skim, tally_of(skim, record.thread));
            record_encode(&record, &skim->records);
        }
        trace_clock_follow(&skim->clock, &record);
    }
    skim->covered += frame->count;
    if (skim->covered < STRETCH && skim->records.count < LARGEST_SKIM)
        return false;
    put_passed(skim);
    VECTOR_EACH (tally, skim->tallies)
        put_tally(skim, tally);
    return true;
}

void skim_restart(Skim *skim)
{
    VECTOR_FREE(skim->records);
    VECTOR_FREE(skim->tallies);
    skim->covered = 0;
}
