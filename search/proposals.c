/* Holds end in the order of their steps. So with a step for each switch, listed as the threads went
 * on again, the threads run in the trace's order. But the JVM's own threads and
 * the clock are not steered, so that may not fail; then fewer holds often do. */
#include "search/shrink.h"
#include "search/switches.h"

enum { SWEPT_STEPS = 32 };

struct Proposer {
    const Switches *switches;
    VECTOR(const Switch *) by_resumption;
    uint64_t random;
    uint64_t attempts;
    uint64_t singles;
    uint64_t cuts;
};

Proposer *proposer_create(const Incident *incident, Spots *spots)
{
    Proposer *proposer = allocate_zeroed(sizeof *proposer);
    proposer->switches = switches_find(incident);
    proposer->random = incident->header.seed;
    VECTOR_APPEND(*spots, proposer->switches->spots, proposer->switches->spot_count);
    for (size_t i = 0; i < proposer->switches->count; i++) {
        const Switch *item = &proposer->switches->items[i];
        size_t place;
        VECTOR_SEARCH(place, proposer->by_resumption, other,
                      (*other)->resumed_at <= item->resumed_at);
        VECTOR_INSERT(proposer->by_resumption, place, item);
    }
    return proposer;
}

void proposer_destroy(Proposer *proposer)
{
    if (proposer)
        VECTOR_FREE(proposer->by_resumption);
    free(proposer);
}

uint64_t proposer_visits(const Proposer *proposer)
{
    return proposer->switches->visits + 1;
}

static ScheduleStep step_of(const Switch *item, size_t naming)
{
    const Naming *chosen = &item->namings[naming];
    return (ScheduleStep){.is_sample = item->is_sample,
                          .at = {item->actor, chosen->spot, chosen->visit, false},
                          .times = 1 + item->timeouts};
}

static size_t draw_naming(Proposer *proposer, const Switch *item, uint64_t odds, bool is_exact)
{
    return odds && !random_below(&proposer->random, odds)
               ? random_below(&proposer->random, item->naming_count)
           : is_exact ? item->exact
                      : 0;
}

/* A switch with the name of an earlier one only makes that hold longer. */
static void add_step(ScheduleSteps *steps, ScheduleStep step)
{
    for (size_t i = steps->count; i-- > 0;)
        if (steps->items[i].is_sample == step.is_sample &&
            junctures_equal(&steps->items[i].at, &step.at))
            VECTOR_REMOVE(*steps, i);
    VECTOR_PUSH(*steps, step);
}

ScheduleSteps propose_from_trace(Proposer *proposer, bool is_from_start)
{
    enum { WHOLE_ATTEMPTS = 4 };
    const Switches *switches = proposer->switches;
    uint64_t *random = &proposer->random;
    uint64_t attempt = proposer->attempts++;
    bool is_whole = attempt < WHOLE_ATTEMPTS || !random_below(random, 4);
    SwitchRank lowest = is_from_start              ? SWITCH_AT_START
                        : attempt < WHOLE_ATTEMPTS ? attempt < 2
                                                   : random_below(random, SWITCH_OF_JVM + 1);
    size_t eligible = 0;
    for (size_t i = 0; i < switches->count; i++)
        eligible += switches->items[i].rank <= lowest;
    uint64_t wanted = is_whole ? eligible : 1 + random_magnitude(random, 5);
    uint64_t odds = attempt < WHOLE_ATTEMPTS ? 0 : random_below(random, 5);
    bool lets_time_pass = attempt < WHOLE_ATTEMPTS || random_below(random, 4);
    ScheduleSteps steps = {0};
    VECTOR_EACH (next, proposer->by_resumption) {
        const Switch *item = *next;
        if (item->rank > lowest || random_below(random, larger(eligible, 1)) >= wanted)
            continue;
        add_step(&steps, step_of(item, draw_naming(proposer, item, odds, attempt % 2 == 0)));
        VECTOR_LAST(steps).times = lets_time_pass ? VECTOR_LAST(steps).times : 1;
    }
    return steps;
}

ScheduleSteps propose_single(Proposer *proposer)
{
    /* Each pass takes one rank and naming, from the latest switch back. */
    static const struct {
        SwitchRank rank;
        uint8_t naming;
        uint8_t more_waits;
    } passes[] = {{SWITCH_FORCED, 0, 0},  {SWITCH_FORCED, 0, 3}, {SWITCH_PASSIVE, 0, 0},
                  {SWITCH_FORCED, 1, 0},  {SWITCH_FORCED, 1, 1}, {SWITCH_FORCED, 2, 0},
                  {SWITCH_OF_JVM, 0, 0},  {SWITCH_FORCED, 3, 1}, {SWITCH_FORCED, 4, 0},
                  {SWITCH_PASSIVE, 1, 1}, {SWITCH_OF_JVM, 1, 0}, {SWITCH_PASSIVE, 2, 0}};
    const Switches *switches = proposer->switches;
    ScheduleSteps steps = {0};
    for (; !steps.count && proposer->singles < COUNT_OF(passes) * switches->count;
         proposer->singles++) {
        size_t pass = proposer->singles / switches->count;
        const Switch *item =
            &switches->items[switches->count - 1 - proposer->singles % switches->count];
        if (item->rank == passes[pass].rank && passes[pass].naming < item->naming_count) {
            VECTOR_PUSH(steps, step_of(item, passes[pass].naming));
            VECTOR_LAST(steps).times += passes[pass].more_waits;
        }
    }
    return steps;
}

/* A step that waited for the hold now waits for the others. */
static void steps_remove(ScheduleSteps *steps, size_t index)
{
    VECTOR_EACH (step, *steps)
        if (step->until == UNTIL_REACHES && junctures_equal(&step->other, &steps->items[index].at))
            step->until = UNTIL_IDLE;
    VECTOR_REMOVE(*steps, index);
}

static void vary_ending(Proposer *proposer, ScheduleSteps *steps, size_t index)
{
    uint64_t *random = &proposer->random;
    ScheduleStep step = steps->items[index];
    if (random_below(random, 2))
        step.times =
            random_below(random, 2) ? 1 + random_below(random, 3) : random_magnitude(random, 5);
    VECTOR_REMOVE(*steps, index);
    VECTOR_INSERT(*steps, random_below(random, 2) ? index : random_below(random, steps->count + 1),
                  step);
}

ScheduleSteps propose_fewer(Proposer *proposer, const ScheduleSteps *steps)
{
    uint64_t *random = &proposer->random;
    ScheduleSteps fewer = steps_copy(steps);
    if (proposer->cuts++ % 2 && steps->count <= SWEPT_STEPS) { /* each in turn, from the last */
        steps_remove(&fewer, steps->count - 1 - proposer->cuts / 2 % steps->count);
        return fewer;
    }
    uint64_t style = random_below(random, 4);
    uint64_t cut =
        larger(steps->count >> (1 + random_below(random, 4)), 1 + random_below(random, 2));
    cut = smaller(cut, larger(steps->count - 1, 1));
    size_t index = random_below(random, steps->count - cut + 1);
    Actor actor = steps->items[index].at.actor;
    if (style == 0) { /* most of one thread's */
        for (size_t i = fewer.count; i-- > 0;)
            if (actors_equal(&fewer.items[i].at.actor, &actor) &&
                (i == index || random_below(random, 8)))
                steps_remove(&fewer, i);
    }
    for (uint64_t i = 0; style && i < cut; i++)
        steps_remove(&fewer, style == 1 ? random_below(random, fewer.count) : index);
    uint64_t variation = random_below(random, 4);
    for (size_t i = 0; i < fewer.count; i++)
        if (variation == 0)
            fewer.items[i].times = 1;
        else if (variation == 1 && random_below(random, fewer.count) < 2)
            vary_ending(proposer, &fewer, i);
    return fewer;
}
