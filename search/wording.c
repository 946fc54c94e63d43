/* Each rewording is kept only if the program fails under it, with every step matched. */
#include "search/wording.h"

#include "recorder/wiring.h"
#include "search/nearby.h"

enum { RUNS_TO_CONFIRM = 2, MOST_VISITS = 3, REACH = 12 };

/* Frees the steps, or keeps them. */
static bool reword(Wording *wording, ScheduleSteps steps, size_t runs)
{
    Lab *lab = wording->lab;
    bool fails = true;
    for (size_t i = 0; fails && i < runs; i++)
        fails = budget_allows(lab->budget, wording->percent) &&
                lab_run(lab, &steps, wording->is_from_start) == RUN_FAILED &&
                lab_matches(lab) == steps.count;
    free(fails ? wording->steps.items : steps.items);
    if (fails) {
        wording->steps = steps;
        *wording->story = *lab->trial;
    }
    return fails;
}

/* "Until the others wait" would never come beside a busy thread, and says less. But a main thread
 * that blocks last is mostly just joining the others. */
static bool name_condition(ScheduleStep *step, const Trial *story, const StepOutcome *outcome)
{
    if (step->is_sample || step->until != UNTIL_IDLE || !outcome->runner_count)
        return false;
    const Actor *last = &outcome->runners[outcome->runner_count - 1];
    const StepOutcome *held = NULL;
    for (const StepOutcome *other = story->outcomes; other < story->outcomes + story->count;
         other++)
        if (actors_equal(&other->actor, last) && other->order > outcome->order &&
            (!held || other->order < held->order))
            held = other;
    if (outcome->leaving == LEFT_HELD && held) {
        step->until = UNTIL_REACHES;
        step->other = story->steps[held - story->outcomes].at;
        return true;
    }
    step->until = outcome->leaving == LEFT_ENDED ? UNTIL_ENDS : UNTIL_BLOCKS;
    step->other = (Juncture){.actor = *last};
    return (outcome->leaving == LEFT_ENDED || outcome->leaving == LEFT_BLOCKED) &&
           (outcome->runner_count == 1 || strcmp(last->name, "main") != 0);
}

void reword_conditions(Wording *wording)
{
    size_t count = wording->steps.count;
    if (!count || count > MOST_STEPS_PLACED || !reword(wording, steps_copy(&wording->steps), 1))
        return;
    for (size_t i = 0; i < count; i++) {
        ScheduleStep step = wording->steps.items[i];
        if (step.until == UNTIL_IDLE && step.times > 1) {
            ScheduleSteps steps = steps_copy(&wording->steps);
            steps.items[i].times = 1;
            reword(wording, steps, RUNS_TO_CONFIRM);
        }
        step = wording->steps.items[i];
        if (name_condition(&step, wording->story, &wording->story->outcomes[i])) {
            ScheduleSteps steps = steps_copy(&wording->steps);
            steps.items[i] = step;
            reword(wording, steps, RUNS_TO_CONFIRM);
        }
    }
}

/* The spots to try in place of a step's own, the best first. A count of a method's bytecodes
 * depends on much, and so does any place in a stub, the JVM or the C library. */
static Spots plainer_spots(const Spot *spot, uint64_t visit, const StepOutcome *outcome)
{
    Spots spots = {0};
    bool is_counted = spot->kind == SPOT_WITHIN && outcome->place.kind == PLACE_INTERPRETED;
    bool is_inside =
        (spot->kind == SPOT_CODE || spot->kind == SPOT_OFFSET || visit > MOST_VISITS) &&
        *outcome->own_place.name && strcmp(outcome->own_place.name, outcome->place.name) != 0;
    const Place *place = is_inside ? &outcome->own_place : &outcome->place;
    Spot plain = {.kind = place_is_java(place) ? SPOT_BYTECODE : SPOT_OFFSET};
    memcpy(plain.name, place->name, sizeof plain.name);
    steady_name(plain.name);
    for (uint64_t i = 0; place->offset != NO_BYTECODE && i < (is_inside ? 2 * REACH : is_counted);
         i++) {
        plain.number = i % 2 ? place->offset + (i + 1) / 2 : place->offset - i / 2;
        if (plain.number <= place->offset + REACH)
            VECTOR_PUSH(spots, plain);
    }
    if (is_inside && is_counted) {
        Spots own = plainer_spots(spot, 1, outcome);
        VECTOR_APPEND(spots, own.items, own.count);
        VECTOR_FREE(own);
    }
    return spots;
}

Spots wording_spots(Wording *wording)
{
    Schedule schedule = schedule_of(&wording->lab->spots, &wording->steps);
    VECTOR_FREE(wording->steps);
    wording->steps = schedule.steps;
    for (size_t i = 0; i < schedule.steps.count; i++) {
        Spot own = schedule.spots.items[schedule.steps.items[i].at.spot];
        Spots plainer = wording->story->count
                            ? plainer_spots(&own, schedule.steps.items[i].at.visit,
                                            &wording->story->outcomes[i])
                            : (Spots){0};
        VECTOR_PUSH(plainer, own);
        VECTOR_EACH (spot, plainer) {
            spots_add(&schedule.spots, spot);
            nearby_add_spots(&schedule.spots, *spot);
        }
        VECTOR_FREE(plainer);
    }
    return schedule.spots;
}

static bool move_step(Wording *wording, size_t index, const Spot *spot)
{
    Lab *lab = wording->lab;
    Juncture place = {wording->steps.items[index].at.actor, spots_add(&lab->spots, spot), 1, false};
    for (; place.visit <= MOST_VISITS && budget_allows(lab->budget, wording->percent);
         place.visit++) {
        ScheduleSteps steps = steps_copy(&wording->steps);
        steps_move(&steps, index, place);
        if (reword(wording, steps, RUNS_TO_CONFIRM))
            return true;
        if (lab->trial->outcomes[index].state == STEP_UNMATCHED)
            break;
    }
    return false;
}

void reword_places(Wording *wording)
{
    /* The lab's spots were chosen by this story, and the next failing run replaces it. */
    StepOutcome *outcomes =
        duplicate(wording->story->outcomes, MOST_STEPS_PLACED * sizeof *outcomes);
    for (size_t i = 0, count = wording->story->count; i < count; i++) {
        const Juncture *at = &wording->steps.items[i].at;
        Spots plainer =
            plainer_spots(&wording->lab->spots.items[at->spot], at->visit, &outcomes[i]);
        VECTOR_EACH (spot, plainer)
            if (move_step(wording, i, spot))
                break;
        VECTOR_FREE(plainer);
    }
    free(outcomes);
}
