/* Sentences about steps. Names are the program's own text. */
#include "cli/story.h"

#include "base/text.h"

static char *why_missed(const Spots *spots, const ScheduleStep *step, const StepOutcome *outcome)
{
    if (outcome->state == STEP_STUCK)
        return format_text("%s", "was given up, because no other thread could go on");
    if (outcome->state == STEP_EXPIRED)
        return format_text("%s", "ran out of time before its condition was met");
    if (outcome->state != STEP_UNMATCHED)
        return NULL;
    if (!outcome->has_thread)
        return format_text("%s", "never matched: there was no such thread");
    if (!outcome->visits || spots->items[step->at.spot].kind == SPOT_START)
        return format_text("%s", "never matched: the thread did not come there");
    return format_text("never matched: the thread's last visit was number %lu", outcome->visits);
}

void report_missed_steps(const char *path, const Spots *spots, const Trial *trial)
{
    for (size_t i = 0; i < trial->count; i++) {
        char *reason = why_missed(spots, &trial->steps[i], &trial->outcomes[i]);
        char *text = step_text(spots, &trial->steps[i]);
        if (reason)
            notice("%s, line %u: `%s` %s", path, trial->steps[i].line, text, reason);
        free(reason);
        free(text);
    }
}

static void print_taken(FILE *out, char *text)
{
    print_padded(out, text, 0);
    free(text);
}

static void print_runners(FILE *out, const StepOutcome *outcome)
{
    static const char *const leavings[] = {[LEFT_RUNNING] = "",
                                           [LEFT_BLOCKED] = " until it blocked",
                                           [LEFT_HELD] = " until it was held",
                                           [LEFT_ENDED] = " to its end"};
    if (outcome->duration >= MILLISECOND)
        fprintf(out, " for %lu ms", outcome->duration / MILLISECOND);
    for (uint32_t i = 0; i < outcome->runner_count; i++) {
        bool is_last = i + 1 == outcome->runner_count;
        fputs(!i ? ", while " : is_last ? " and then " : ", ", out);
        print_taken(out, actor_text(&outcome->runners[i]));
        if (is_last)
            fprintf(out, " ran%s", leavings[outcome->leaving]);
    }
}

void print_story(FILE *out, const char *prefix, const Spots *spots, const Trial *trial)
{
    for (uint32_t order = 0; order < trial->count; order++)
        for (size_t i = 0; i < trial->count; i++) {
            const StepOutcome *outcome = &trial->outcomes[i];
            const ScheduleStep *step = &trial->steps[i];
            if (outcome->state == STEP_UNMATCHED || outcome->order != order)
                continue;
            fprintf(out, "%s%u. ", prefix, order + 1);
            print_taken(out, actor_text(&outcome->actor));
            fputs(step->is_sample ? " got a profiling signal at " : " was held at ", out);
            print_taken(out, spots->items[step->at.spot].kind == SPOT_START
                                 ? format_text("%s", "its start")
                                 : place_text(&outcome->place));
            if (!step->is_sample)
                print_runners(out, outcome);
            fputs(".\n", out);
        }
}

void print_verdict_line(FILE *out, const Verdict *verdict)
{
    fprintf(out, "%s: ", failure_kind_names[verdict->kind]);
    print_padded(out, verdict->signature, 0);
    fputc('\n', out);
}

void print_schedule_file(FILE *out, const Incident *incident, const Shrinking *shrinking)
{
    const Schedule *schedule = &shrinking->baseline.schedule;
    fputs("# ", out);
    print_verdict_line(out, &incident->verdict);
    print_story(out, "# ", &schedule->spots, shrinking->story);
    char *text = schedule_text(&schedule->spots, schedule->steps.items, schedule->steps.count);
    fputs(text, out);
    free(text);
}

void report_changed_inputs(const Setup *setup)
{
    enum { MOST_NAMED = 20 };
    size_t count = 0;
    VECTOR_EACH (input, setup->incident->inputs) {
        InputState state = setup_input_state(setup, input);
        char *name = quoted_text(input->path);
        if (state != INPUT_SAME && count++ < MOST_NAMED)
            notice("%s %s", name,
                   state == INPUT_MISSING ? "is missing" : "has changed since the recording");
        free(name);
    }
    if (count > MOST_NAMED)
        notice("%zu more inputs are missing or have changed", count - MOST_NAMED);
}
