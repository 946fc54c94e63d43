/* With every switch as a hold, the threads run in the trace's order. But the JVM's own threads and
 * the clock are not steered, so that may not fail; then fewer holds often do. */
#include "search/shrink.h"
#include "search/switches.h"

struct Proposer {
    const Switches *switches;
    uint64_t random;
    uint64_t attempts;
    uint64_t singles;
};

Proposer *proposer_create(const Incident *incident, Spots *spots)
{
    Proposer *proposer = allocate_zeroed(sizeof *proposer);
    proposer->switches = switches_find(incident);
    proposer->random = incident->header.seed;
    VECTOR_APPEND(*spots, proposer->switches->spots, proposer->switches->spot_count);
    return proposer;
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

static size_t draw_naming(Proposer *proposer, const Switch *item, uint64_t odds)
{
    return odds && !random_below(&proposer->random, odds)
               ? random_below(&proposer->random, item->naming_count)
               : 0;
}

/* A switch with the name of an earlier one only makes that hold longer. */
static size_t add_step(ScheduleSteps *steps, ScheduleStep step)
{
    VECTOR_EACH (known, *steps)
        if (known->is_sample == step.is_sample && junctures_equal(&known->at, &step.at))
            return (size_t)(known - steps->items);
    VECTOR_PUSH(*steps, step);
    return steps->count - 1;
}

static void keep_order(const Switches *switches, const size_t *places, ScheduleSteps *steps)
{
    for (size_t i = 0; i < switches->count; i++) {
        const Switch *item = &switches->items[i];
        if (places[i] == NO_SWITCH)
            continue;
        ScheduleStep *step = &steps->items[places[i]];
        size_t other = places[item->resumed_by];
        step->until = other != NO_SWITCH  ? UNTIL_REACHES
                      : *item->ended.name ? UNTIL_ENDS
                                          : UNTIL_IDLE;
        step->other =
            other != NO_SWITCH ? steps->items[other].at : (Juncture){.actor = item->ended};
    }
}

ScheduleSteps propose_from_trace(Proposer *proposer, bool is_from_start)
{
    enum { WHOLE_ATTEMPTS = 4 };
    const Switches *switches = proposer->switches;
    uint64_t *random = &proposer->random;
    uint64_t attempt = proposer->attempts++;
    bool is_whole = attempt < WHOLE_ATTEMPTS || !random_below(random, 4);
    SwitchRank lowest = is_from_start              ? SWITCH_AT_START
                        : attempt < WHOLE_ATTEMPTS ? !(attempt % 2)
                                                   : random_below(random, SWITCH_OF_JVM + 1);
    size_t eligible = 0;
    for (size_t i = 0; i < switches->count; i++)
        eligible += switches->items[i].rank <= lowest;
    uint64_t wanted = is_whole ? eligible : 1 + random_magnitude(random, 5);
    uint64_t odds = attempt < WHOLE_ATTEMPTS ? 0 : random_below(random, 5);
    size_t places[MAX_STEPS + 1];
    ScheduleSteps steps = {0};
    for (size_t i = 0; i <= MAX_STEPS; i++) {
        const Switch *item = &switches->items[i % MAX_STEPS];
        bool is_taken =
            i < switches->count && item->rank <= lowest && random_below(random, eligible) < wanted;
        places[i] = is_taken ? add_step(&steps, step_of(item, draw_naming(proposer, item, odds)))
                             : NO_SWITCH;
    }
    if (attempt < WHOLE_ATTEMPTS - 1 || random_below(random, 2))
        keep_order(switches, places, &steps);
    return steps;
}

ScheduleSteps propose_single(Proposer *proposer)
{
    /* Each pass takes one rank and naming, from the latest switch back. */
    static const struct {
        SwitchRank rank;
        uint8_t naming;
    } passes[] = {{SWITCH_FORCED, 0}, {SWITCH_PASSIVE, 0}, {SWITCH_FORCED, 1}, {SWITCH_OF_JVM, 0},
                  {SWITCH_FORCED, 2}, {SWITCH_FORCED, 3},  {SWITCH_FORCED, 4}, {SWITCH_PASSIVE, 1},
                  {SWITCH_OF_JVM, 1}, {SWITCH_PASSIVE, 2}};
    const Switches *switches = proposer->switches;
    ScheduleSteps steps = {0};
    for (; !steps.count && proposer->singles < COUNT_OF(passes) * switches->count;
         proposer->singles++) {
        size_t pass = proposer->singles / switches->count;
        const Switch *item =
            &switches->items[switches->count - 1 - proposer->singles % switches->count];
        if (item->rank == passes[pass].rank && passes[pass].naming < item->naming_count)
            VECTOR_PUSH(steps, step_of(item, passes[pass].naming));
    }
    return steps;
}

void steps_remove(ScheduleSteps *steps, size_t index)
{
    ScheduleStep removed = steps->items[index];
    VECTOR_REMOVE(*steps, index);
    const ScheduleStep *next = NULL;
    for (size_t i = steps->count; i-- > index;)
        next = actors_equal(&steps->items[i].at.actor, &removed.at.actor) ? &steps->items[i] : next;
    VECTOR_EACH (step, *steps)
        if (step->until == UNTIL_REACHES && junctures_equal(&step->other, &removed.at)) {
            step->until = next ? UNTIL_REACHES : UNTIL_IDLE;
            step->other = next ? next->at : (Juncture){0};
        }
}

static void vary_ending(Proposer *proposer, ScheduleSteps *steps, size_t index)
{
    uint64_t *random = &proposer->random;
    ScheduleStep *step = &steps->items[index];
    const ScheduleStep *other = &steps->items[random_below(random, steps->count)];
    if (step->until == UNTIL_TIME)
        return;
    bool follows = !actors_equal(&other->at.actor, &step->at.actor) && random_below(random, 2);
    step->until = follows ? UNTIL_REACHES : UNTIL_IDLE;
    step->other = follows ? other->at : (Juncture){0};
    if (random_below(random, 2))
        step->times =
            random_below(random, 2) ? 1 + random_below(random, 3) : random_magnitude(random, 5);
}

ScheduleSteps propose_fewer(Proposer *proposer, const ScheduleSteps *steps)
{
    uint64_t *random = &proposer->random;
    ScheduleSteps fewer = steps_copy(steps);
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
        if (variation == 0 && fewer.items[i].until != UNTIL_TIME)
            fewer.items[i].until = UNTIL_IDLE;
        else if (variation == 1 && random_below(random, fewer.count) < 2)
            vary_ending(proposer, &fewer, i);
    return fewer;
}
