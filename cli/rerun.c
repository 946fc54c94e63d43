/* `reprise rerun`. Its exit status is the one that `git bisect run` expects. */
#include "cli/inquiry.h"

void take_inquiry_option(InquiryOptions *options, int option)
{
    if (option == OPTION_TIME)
        options->time = parse_duration("--time", optarg);
    else if (option == OPTION_JSON)
        options->as_json = true;
    else
        *(option == OPTION_CLOCK ? &options->clock : &options->fail_on) = optarg;
}

Incident *load_incident(const char *trace, const InquiryOptions *options)
{
    Incident *incident = incident_load(trace, options->fail_on);
    if (options->clock)
        incident->header.virtual_clock = parse_clock(options->clock);
    return incident;
}

char *confidence_text(const Finding *finding)
{
    if (finding->answer != ANSWER_NO)
        return format_text("%s", finding->answer == ANSWER_YES ? "100%" : "");
    return format_text("%.1f%%", (double)smaller((uint64_t)(finding->confidence * 1000), 999) / 10);
}

char *finding_text(const Finding *finding)
{
    Rate total = finding_total(finding);
    char *confidence = confidence_text(finding);
    char *text =
        format_text("%s: %lu of %lu runs failed that way, %s%s", answer_names[finding->answer],
                    total.failures, total.runs, *confidence ? "confidence " : "and ",
                    *confidence ? confidence : finding->reason);
    free(confidence);
    return text;
}

void print_other_failures(FILE *out, const Finding *finding)
{
    VECTOR_EACH (other, finding->others) {
        fprintf(out, "  a different failure, in %lu of the runs: ", other->count);
        print_verdict_line(out, &other->verdict);
    }
}

static void print_finding(const Inquiry *inquiry, const Finding *finding)
{
    static const char *const labels[STAGES] = {"the saved schedule", "near it", "widely"};
    char *text = finding_text(finding);
    print_verdict_line(stdout, &inquiry->incident->verdict);
    puts(text);
    free(text);
    for (size_t i = 0; i < STAGES; i++) {
        const StageResult *stage = &finding->stages[i];
        if (!stage->runs)
            continue;
        printf("  %-20s %lu of %lu", labels[i], stage->failures, stage->runs);
        if (stage->measured.failures)
            printf(", against %lu of %lu on a build that fails", stage->measured.failures,
                   stage->measured.runs);
        if (i == STAGE_SAVED && finding->matched_steps < inquiry->baseline.schedule.steps.count)
            printf("; only %zu of its %zu steps matched", finding->matched_steps,
                   inquiry->baseline.schedule.steps.count);
        putchar('\n');
    }
    print_other_failures(stdout, finding);
}

static void print_finding_as_json(const Setup *setup, const Finding *finding)
{
    const Incident *incident = setup->incident;
    json_t *object = finding_as_json(finding), *lists[] = {json_array(), json_array()};
    VECTOR_EACH (input, incident->inputs) {
        InputState state = setup_input_state(setup, input);
        if (state != INPUT_SAME)
            json_array_append_new(lists[state == INPUT_MISSING], json_text(input->path));
    }
    json_object_update_new(
        object, json_pack("{sssososo}", "kind", failure_kind_names[incident->verdict.kind],
                          "signature", json_text(incident->verdict.signature), "changed_inputs",
                          lists[0], "missing_inputs", lists[1]));
    print_json_object(object);
}

static int run_rerun(int count, char **arguments)
{
    static const struct option longs[] = {{"jdk", required_argument, NULL, OPTION_OWN},
                                          INQUIRY_OPTIONS};
    InquiryOptions options = {0};
    const char *jdk = NULL;
    for (int option; (option = next_option(count, arguments, ":h", longs)) != -1;)
        if (option == OPTION_OWN)
            jdk = optarg;
        else
            take_inquiry_option(&options, option);
    uint64_t started_at = wall_now();
    Incident *incident = load_incident(trace_argument(count, arguments), &options);
    char *problem = jdk ? jdk_start_problem(jdk) : NULL;
    if (problem)
        fail("the JDK %s does not start: %s", jdk, problem);
    Setup setup = setup_create(incident, jdk);
    report_changed_inputs(&setup);
    Inquiry inquiry = inquiry_open(incident, options.time);
    inquiry_prepare(&inquiry, jdk, (options.time + 1) / 2);
    if (options.time)
        inquiry.time = larger(options.time - smaller(options.time, wall_now() - started_at), 1);
    bool was_kept;
    Finding finding = inquiry_ask(&inquiry, &setup, NULL, &was_kept);
    if (options.as_json)
        print_finding_as_json(&setup, &finding);
    else
        print_finding(&inquiry, &finding);
    if (finding.answer == ANSWER_UNKNOWN)
        notice("cannot tell: %s", finding.reason);
    int status = finding.answer == ANSWER_UNKNOWN ? EXIT_REPRISE : finding.answer == ANSWER_YES;
    finding_free(&finding);
    setup_free(&setup);
    inquiry_close(&inquiry);
    return status;
}

const Command command_rerun = {
    "rerun", run_rerun, "TRACE [--jdk DIR]", "say whether a build still fails that way",
    "  --jdk DIR      use this JDK in place of the recorded one\n" INQUIRY_HELP
    "\nRuns the recorded command again, for real. Exits with 0 for no, 1 for yes, and 125 if it\n"
    "cannot tell, as `git bisect run` expects.\n"};
