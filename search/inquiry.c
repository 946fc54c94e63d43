/* Where a baseline comes from, and which answers are kept. */
#include "search/inquiry.h"

Inquiry inquiry_open(Incident *incident, uint64_t time)
{
    Inquiry inquiry = {.incident = incident, .notebook = notebook_open(incident), .time = time};
    Baseline *baseline = &inquiry.baseline;
    if (notebook_read_baseline(&inquiry.notebook, &incident->verdict, baseline))
        return inquiry;
    incident_judge(incident);
    memcpy(baseline->rates, incident->rates, sizeof baseline->rates);
    baseline->has_schedule = incident->schedule && incident->rates[STAGE_SAVED].failures;
    baseline->is_from_start = !incident->has_branched;
    if (baseline->has_schedule)
        baseline->schedule = schedule_from_text(incident->schedule, incident->path);
    return inquiry;
}

void inquiry_close(Inquiry *inquiry)
{
    schedule_free(&inquiry->baseline.schedule);
    notebook_close(&inquiry->notebook);
    incident_free(inquiry->incident);
}

void inquiry_prepare(Inquiry *inquiry, const char *spare_jdk, uint64_t time)
{
    const Incident *incident = inquiry->incident;
    if (inquiry->baseline.has_schedule)
        return;
    bool has_gone = incident_has_lost_jdk(incident);
    if (has_gone && !spare_jdk)
        return;
    notice("looking for the failure's schedule and rate on %s",
           has_gone ? spare_jdk : "the recorded build");
    Setup setup = setup_create(incident, has_gone ? spare_jdk : NULL);
    Budget budget = budget_begin(incident, time);
    Shrinking shrinking = shrink(&setup, &budget, -1);
    Baseline *found = &shrinking.baseline;
    if (found->has_schedule) {
        Rate saved = found->rates[STAGE_SAVED];
        notice("a %zu-step schedule fails in %lu of %lu runs there", found->schedule.steps.count,
               saved.failures, saved.runs);
        inquiry->baseline = *found;
        inquiry->baseline.schedule = schedule_of(&found->schedule.spots, &found->schedule.steps);
        if (!hunt_is_interrupted())
            notebook_write_baseline(&inquiry->notebook, &incident->verdict, found);
    } else {
        notice("no schedule made it fail in %lu runs there, so the search will be wide",
               shrinking.runs);
        inquiry->baseline.rates[STAGE_WIDE] = found->rates[STAGE_WIDE];
    }
    shrinking_free(&shrinking);
    setup_free(&setup);
}

Finding inquiry_ask(Inquiry *inquiry, Setup *setup, const char *key, bool *was_kept)
{
    Finding finding;
    *was_kept = key && notebook_read_finding(&inquiry->notebook, key, &finding);
    if (*was_kept)
        return finding;
    Budget budget = budget_begin(inquiry->incident, inquiry->time);
    finding = rerun(setup, &inquiry->baseline, &budget);
    if (key && finding.answer != ANSWER_UNKNOWN)
        notebook_write_finding(&inquiry->notebook, key, &finding);
    return finding;
}
