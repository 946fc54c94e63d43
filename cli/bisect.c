/* `reprise bisect`, over builds. */
#include "cli/inquiry.h"
#include "search/narrow.h"

typedef struct {
    const char *name;
    bool is_tried;
    char *problem; /* that keeps it from starting */
    Finding finding;
} Build;

typedef struct {
    Inquiry inquiry;
    Build *builds;
    size_t count;
} Builds;

static Answer ask_build(void *context, size_t index)
{
    Builds *all = context;
    Build *build = &all->builds[index];
    if (hunt_is_interrupted())
        return ANSWER_UNKNOWN;
    build->is_tried = true;
    build->finding.answer = ANSWER_UNKNOWN;
    build->problem = jdk_start_problem(build->name);
    if (build->problem) {
        notice("%s: skipped, because it does not start: %s", build->name, build->problem);
        return ANSWER_UNKNOWN;
    }
    Setup setup = setup_create(all->inquiry.incident, build->name);
    bool was_kept;
    build->finding = inquiry_ask(&all->inquiry, &setup, setup.substitutes.jdk, &was_kept);
    char *text = finding_text(&build->finding);
    notice("%s: %s%s", build->name, text, was_kept ? " (from an earlier search)" : "");
    free(text);
    setup_free(&setup);
    /* With the recorded build gone, the first that fails takes its place. */
    if (build->finding.answer == ANSWER_YES && incident_has_lost_jdk(all->inquiry.incident))
        inquiry_prepare(&all->inquiry, build->name, all->inquiry.time);
    return build->finding.answer;
}

static const char *result_of(const Build *build)
{
    static const char *const results[ANSWERS] = {"passes", "fails", "cannot tell"};
    return !build->is_tried ? "not tried"
           : build->problem ? "does not start"
                            : results[build->finding.answer];
}

/* An end that could have differed leaves "no boundary" unproved. */
static const char *conclusion(const Builds *all, const Bisection *found)
{
    if (hunt_is_interrupted() || found->last == NEVER)
        return answer_names[ANSWER_UNKNOWN];
    bool first_fails = all->builds[found->first].finding.answer == ANSWER_YES;
    if (found->boundary != NEVER)
        return first_fails ? "fixed" : "broke";
    for (size_t i = 0; i < all->count; i++)
        if ((i < found->first || i > found->last) && !all->builds[i].problem)
            return answer_names[ANSWER_UNKNOWN];
    return first_fails ? "both fail" : "neither fails";
}

static void print_table(const Builds *all)
{
    size_t width = strlen("build");
    for (size_t i = 0; i < all->count; i++)
        width = larger(width, strlen(all->builds[i].name));
    print_verdict_line(stdout, &all->inquiry.incident->verdict);
    printf("\n%-*s  %-14s  %11s  %10s\n", (int)width, "build", "result", "failed/runs",
           "confidence");
    for (const Build *build = all->builds; build < all->builds + all->count; build++) {
        Rate total = finding_total(&build->finding);
        char *runs = format_text("%lu/%lu", total.failures, total.runs);
        char *confidence = confidence_text(&build->finding);
        print_padded(stdout, build->name, width);
        if (total.runs)
            printf("  %-14s  %11s  %10s\n", result_of(build), runs, confidence);
        else
            printf("  %s\n", result_of(build));
        print_other_failures(stdout, &build->finding);
        free(confidence);
        free(runs);
    }
}

static void print_conclusion(const Builds *all, const Bisection *found, const char *result)
{
    if (found->boundary == NEVER || hunt_is_interrupted()) {
        printf("\nNo boundary: %s.\n", result);
        return;
    }
    printf("\nThe build that %s it is ", result);
    for (size_t i = found->before + 1; i <= found->boundary; i++) {
        fputs(i == found->before + 1 ? "" : " or ", stdout);
        print_plain(stdout, all->builds[i].name);
    }
    puts(".");
}

static void print_as_json(const Builds *all, const Bisection *found, const char *result)
{
    json_t *builds = json_array(), *candidates = json_array();
    bool has_boundary = found->boundary != NEVER && !hunt_is_interrupted();
    for (size_t i = 0; i < all->count; i++) {
        const Build *build = &all->builds[i];
        json_t *entry =
            json_pack("{soss}", "jdk", json_text(build->name), "result", result_of(build));
        if (build->is_tried && !build->problem)
            json_object_update_new(entry, finding_as_json(&build->finding));
        json_array_append_new(builds, entry);
        if (has_boundary && i > found->before && i <= found->boundary)
            json_array_append_new(candidates, json_text(build->name));
    }
    const Verdict *verdict = &all->inquiry.incident->verdict;
    print_json_object(json_pack(
        "{sosssosssoso}", "boundary",
        has_boundary ? json_text(all->builds[found->boundary].name) : json_null(), "result", result,
        "candidates", candidates, "kind", failure_kind_names[verdict->kind], "signature",
        json_text(verdict->signature), "builds", builds));
}

static int bisect_builds(const char *trace, const InquiryOptions *options, char **names,
                         size_t count)
{
    Incident *incident = load_incident(trace, options);
    Setup setup = setup_create(incident, names[0]);
    report_changed_inputs(&setup);
    setup_free(&setup);
    Builds all = {inquiry_open(incident, options->time), allocate_zeroed(count * sizeof(Build)),
                  count};
    for (size_t i = 0; i < count; i++)
        all.builds[i].name = names[i];
    inquiry_prepare(&all.inquiry, NULL, options->time);
    Bisection found = bisect(count, ask_build, &all);
    const char *result = conclusion(&all, &found);
    if (options->as_json) {
        print_as_json(&all, &found, result);
    } else {
        print_table(&all);
        print_conclusion(&all, &found, result);
    }
    bool is_unknown = result == answer_names[ANSWER_UNKNOWN];
    if (is_unknown)
        notice("cannot tell: %s", hunt_is_interrupted()
                                      ? "interrupted; the same command goes on from here"
                                      : "too few builds gave an answer");
    for (size_t i = 0; i < count; i++) {
        finding_free(&all.builds[i].finding);
        free(all.builds[i].problem);
    }
    free(all.builds);
    inquiry_close(&all.inquiry);
    return is_unknown ? EXIT_REPRISE : found.boundary == NEVER;
}

static int run_bisect(int count, char **arguments)
{
    static const struct option longs[] = {
        {"options", no_argument, NULL, OPTION_OWN + CHOOSE_OPTIONS},
        {"options-from", required_argument, NULL, OPTION_OWN + CHOOSE_LISTED_OPTIONS},
        {"lines", required_argument, NULL, OPTION_OWN + CHOOSE_LINES},
        INQUIRY_OPTIONS};
    InquiryOptions options = {0};
    Choosing choosing = CHOOSE_BUILDS;
    const char *file = NULL;
    for (int option; (option = next_option(count, arguments, ":h", longs)) != -1;) {
        if (option < OPTION_OWN) {
            take_inquiry_option(&options, option);
            continue;
        }
        if (choosing != CHOOSE_BUILDS)
            fail("bisect takes only one of --options, --options-from and --lines");
        choosing = (Choosing)(option - OPTION_OWN);
        file = optarg;
    }
    if (choosing != CHOOSE_BUILDS)
        return run_minimise(trace_argument(count, arguments), &options, choosing, file);
    if (count - optind < 3)
        fail("bisect needs a trace and at least two builds: reprise bisect TRACE JDK_DIR...");
    return bisect_builds(arguments[optind], &options, arguments + optind + 1,
                         (size_t)(count - optind - 1));
}

const Command command_bisect = {
    "bisect", run_bisect, "TRACE JDK_DIR...", "find the build that broke or fixed it",
    INQUIRY_HELP
    "\nIn place of the builds, one of these finds the smallest set that keeps the failure:\n"
    "  --options            of the recorded JVM options\n"
    "  --options-from FILE  of these JVM options, one on each line\n"
    "  --lines FILE         of the lines of a file that the command reads, such as a limit file\n"
    "\nAnswers are kept in TRACE.rerun, so the same command resumes. Exits with 0 if it found a\n"
    "boundary or a set, and 1 if there is none.\n"};
