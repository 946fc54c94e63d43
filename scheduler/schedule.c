/* Comparing, copying and printing schedules. */
#include "scheduler/schedule.h"

#include "base/lines.h"
#include "base/text.h"

#include <ctype.h>
#include <stdio.h>

uint32_t spots_add(Spots *spots, const Spot *spot)
{
    VECTOR_EACH (known, *spots)
        if (known->kind == spot->kind && known->number == spot->number &&
            known->reach == spot->reach && strcmp(known->name, spot->name) == 0)
            return (uint32_t)(known - spots->items);
    VECTOR_PUSH(*spots, *spot);
    return (uint32_t)spots->count - 1;
}

bool actors_equal(const Actor *a, const Actor *b)
{
    return a->ordinal == b->ordinal && strcmp(a->name, b->name) == 0;
}

bool junctures_equal(const Juncture *a, const Juncture *b)
{
    return a->spot == b->spot && a->visit == b->visit && actors_equal(&a->actor, &b->actor);
}

ScheduleSteps steps_copy(const ScheduleSteps *steps)
{
    ScheduleSteps copy = {0};
    VECTOR_APPEND(copy, steps->items, steps->count);
    return copy;
}

void steps_move(ScheduleSteps *steps, size_t index, Juncture place)
{
    VECTOR_EACH (step, *steps)
        if (step->until == UNTIL_REACHES && junctures_equal(&step->other, &steps->items[index].at))
            step->other = place;
    steps->items[index].at = place;
}

Schedule schedule_of(const Spots *spots, const ScheduleSteps *steps)
{
    Schedule schedule = {.steps = steps_copy(steps)};
    VECTOR_EACH (step, schedule.steps) {
        step->at.spot = spots_add(&schedule.spots, &spots->items[step->at.spot]);
        step->other.spot = step->until == UNTIL_REACHES
                               ? spots_add(&schedule.spots, &spots->items[step->other.spot])
                               : 0;
    }
    return schedule;
}

void schedule_free(Schedule *schedule)
{
    VECTOR_FREE(schedule->spots);
    VECTOR_FREE(schedule->steps);
}

static void print_word(FILE *out, const char *word)
{
    bool is_plain = *word && *word != '#' && !isdigit((unsigned char)*word) &&
                    !schedule_has_keyword(word) && !strpbrk(word, "\"\\");
    for (const char *at = word; *at; at++)
        is_plain &= isgraph((unsigned char)*at) != 0;
    fputs(is_plain ? "" : "\"", out);
    for (const char *at = word; *at; at++)
        if (iscntrl((unsigned char)*at))
            fprintf(out, "\\x%02x", (unsigned char)*at);
        else
            fprintf(out, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
    fputs(is_plain ? "" : "\"", out);
}

static void print_actor(FILE *out, const Actor *actor)
{
    static const char *const endings[] = {"th", "st", "nd", "rd"};
    uint32_t last = actor->ordinal % 100 / 10 == 1 ? 0 : actor->ordinal % 10;
    if (actor->ordinal)
        fprintf(out, "%u%s ", actor->ordinal, endings[last < COUNT_OF(endings) ? last : 0]);
    print_word(out, actor->name);
}

static void print_juncture(FILE *out, const Spots *spots, const Juncture *juncture,
                           bool is_condition)
{
    const Spot *spot = &spots->items[juncture->spot];
    char *word = spot->kind == SPOT_OFFSET     ? format_text("%s+0x%lx", spot->name, spot->number)
                 : spot->kind == SPOT_BYTECODE ? format_text("%s@%lu", spot->name, spot->number)
                 : spot->kind == SPOT_LINE     ? format_text("%s:%lu", spot->name, spot->number)
                 : spot->kind == SPOT_CODE     ? format_text("code=0x%lx", spot->number)
                                               : format_text("%s", spot->name);
    print_actor(out, &juncture->actor);
    if (spot->kind == SPOT_START) {
        fputs(is_condition ? " starts" : " at start", out);
    } else {
        static const char *const verbs[2][2] = {{"at", "in"}, {"reaches", "enters"}};
        fprintf(out, " %s ", verbs[is_condition][spot->kind == SPOT_WITHIN]);
        print_word(out, word);
    }
    if (juncture->visit > 1)
        fprintf(out, " visit %lu", juncture->visit);
    free(word);
}

static void print_ending(FILE *out, const Spots *spots, const ScheduleStep *step)
{
    fputs(step->until == UNTIL_TIME ? "" : " until ", out);
    if (step->until == UNTIL_IDLE) {
        fputs("the others wait", out);
    } else if (step->until == UNTIL_REACHES) {
        print_juncture(out, spots, &step->other, true);
    } else if (step->until != UNTIL_TIME) {
        print_actor(out, &step->other.actor);
        fputs(step->until == UNTIL_ENDS ? " ends" : " blocks", out);
    }
    if (step->times > 1 && step->until <= UNTIL_BLOCKS)
        fprintf(out, " %lu times", step->times);
    char *duration = text_of_duration(step->duration);
    if (step->duration)
        fprintf(out, " for %s%s", step->until == UNTIL_TIME ? "" : "at most ", duration);
    free(duration);
}

char *actor_text(const Actor *actor)
{
    TextBuilder builder;
    print_actor(text_begin(&builder), actor);
    return text_finish(&builder);
}

char *schedule_text(const Spots *spots, const ScheduleStep *steps, size_t count)
{
    TextBuilder builder;
    FILE *out = text_begin(&builder);
    for (size_t i = 0; i < count; i++) {
        fputs(steps[i].is_sample ? "sample " : "hold ", out);
        print_juncture(out, spots, &steps[i].at, false);
        if (!steps[i].is_sample)
            print_ending(out, spots, &steps[i]);
        fputc('\n', out);
    }
    return text_finish(&builder);
}

char *step_text(const Spots *spots, const ScheduleStep *step)
{
    char *text = schedule_text(spots, step, 1);
    text[strlen(text) - 1] = '\0';
    return text;
}
