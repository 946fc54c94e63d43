/* `reprise shrink`. Its files appear only when they are whole, so a failure costs no old one. */
#include "cli/inquiry.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *path;
    char *draft;
    int fd;
} Product;

static Product trace, schedule;

static void discard_drafts(void)
{
    static pid_t owner;
    if (owner == getpid()) {
        unlink(trace.draft ? trace.draft : "");
        unlink(schedule.draft ? schedule.draft : "");
    }
    owner = owner ? owner : getpid();
}

static void begin_product(Product *product)
{
    struct stat status;
    if (stat(product->path, &status) == 0 && !S_ISREG(status.st_mode))
        fail("cannot write %s: it is not a regular file", product->path);
    char *draft = format_text("%s.XXXXXX", product->path);
    product->fd = mkostemp(draft, O_CLOEXEC);
    if (product->fd < 0)
        fail("cannot create %s: %s", product->path, strerror(errno));
    product->draft = draft;
}

static void finish_product(Product *product)
{
    if (close(product->fd) < 0 || rename(product->draft, product->path) < 0)
        fail("cannot write %s: %s", product->path, strerror(errno));
    free(product->draft);
    product->draft = NULL;
}

static void write_schedule(const Incident *incident, const Shrinking *shrinking)
{
    TextBuilder builder;
    print_schedule_file(text_begin(&builder), incident, shrinking);
    char *text = text_finish(&builder);
    mode_t mask = umask(0);
    umask(mask);
    if (fchmod(schedule.fd, 0666 & ~mask) < 0 || !write_fully(schedule.fd, text, strlen(text)))
        fail("cannot write %s: %s", schedule.path, strerror(errno));
    finish_product(&schedule);
    free(text);
}

static void print_as_json(const Incident *incident, const Shrinking *shrinking, double seconds)
{
    const Baseline *baseline = &shrinking->baseline;
    json_t *steps = json_array();
    VECTOR_EACH (step, baseline->schedule.steps)
        json_array_append_new(steps, json_taken_text(step_text(&baseline->schedule.spots, step)));
    print_json_object(json_pack(
        "{sssosIsososIsIsIsf}", "kind", failure_kind_names[incident->verdict.kind], "signature",
        json_text(incident->verdict.signature), "switches",
        (json_int_t)baseline->schedule.steps.count, "steps", steps, "trace", json_text(trace.path),
        "failures", (json_int_t)baseline->rates[STAGE_SAVED].failures, "tries",
        (json_int_t)baseline->rates[STAGE_SAVED].runs, "runs", (json_int_t)shrinking->runs,
        "seconds", seconds));
}

static void print_as_text(const Incident *incident, const Shrinking *shrinking, double seconds)
{
    const Baseline *baseline = &shrinking->baseline;
    size_t count = baseline->schedule.steps.count;
    print_verdict_line(stdout, &incident->verdict);
    printf("It needs %zu forced switch%s, found in %lu runs and %.1f s%s\n", count,
           count == 1 ? "" : "es", shrinking->runs, seconds, count ? ":" : ".");
    print_story(stdout, "  ", &baseline->schedule.spots, shrinking->story);
    printf("%s fails in %lu of %lu runs%s\n", count ? "This schedule" : "Under fair scheduling it",
           baseline->rates[STAGE_SAVED].failures, baseline->rates[STAGE_SAVED].runs,
           count ? ":" : ".");
    VECTOR_EACH (step, baseline->schedule.steps) {
        char *text = step_text(&baseline->schedule.spots, step);
        fputs("  ", stdout);
        print_plain(stdout, text);
        fputc('\n', stdout);
        free(text);
    }
}

static int run_shrink(int count, char **arguments)
{
    static const struct option longs[] = {{"schedule-out", required_argument, NULL, OPTION_OWN},
                                          INQUIRY_OPTIONS};
    InquiryOptions options = {0};
    for (int option; (option = next_option(count, arguments, ":ho:", longs)) != -1;)
        if (option == 'o' || option == OPTION_OWN)
            (option == 'o' ? &trace : &schedule)->path = optarg;
        else
            take_inquiry_option(&options, option);
    Incident *incident = load_incident(trace_argument(count, arguments), &options);
    if (!trace.path)
        fail("shrink needs a place for the new trace: reprise shrink TRACE -o TRACE");
    if (schedule.path &&
        (is_same_file(schedule.path, incident->path) || is_same_file(schedule.path, trace.path)))
        fail("--schedule-out would overwrite the trace %s", schedule.path);
    discard_drafts();
    atexit(discard_drafts);
    Budget budget = budget_begin(incident, options.time);
    incident_judge(incident);
    begin_product(&trace);
    if (schedule.path)
        begin_product(&schedule);
    Setup setup = setup_create(incident, NULL);
    report_changed_inputs(&setup);
    Shrinking shrinking = shrink(&setup, &budget, trace.fd);
    if (!shrinking.baseline.has_schedule)
        fail("no schedule brought the failure back in %lu runs%s", shrinking.runs,
             shrinking.has_broken_down ? "" : "; give the search more --time");
    finish_product(&trace);
    if (schedule.path)
        write_schedule(incident, &shrinking);
    (options.as_json ? print_as_json : print_as_text)(
        incident, &shrinking, (double)(wall_now() - budget.started_at) / SECOND);
    shrinking_free(&shrinking);
    setup_free(&setup);
    incident_free(incident);
    return EXIT_SUCCESS;
}

const Command command_shrink = {
    "shrink", run_shrink, "TRACE -o TRACE", "cut a failure down to the switches that matter",
    "  -o TRACE       where to write a trace of the shrunk run\n"
    "  --schedule-out FILE  where to write its schedule, for record --schedule\n" INQUIRY_HELP
    "\nRuns the recorded command again, for real.\n"};
