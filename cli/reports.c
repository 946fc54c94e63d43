/* A hunt's results, for people and for CI servers. */
#include "cli/print.h"

/* What the trace says, and the JVM; then the command that replays it. */
static char *details_of(const Failure *failure)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    must(out ? 0 : -1, "write a report");
    Summary summary = summarise(failure->trace, NULL);
    print_verdict(out, &summary);
    summary_free(&summary);
    char *dump = format_text("%s", failure->thread_dump ? failure->thread_dump : "");
    for (char *rest = dump, *line; failure->thread_dump && (line = strsep(&rest, "\n"));) {
        fputs("\n  ", out);
        print_plain(out, line + strspn(line, "\t"));
    }
    free(dump);
    fputs("\nreprise replay ", out);
    print_quoted(out, failure->trace, strlen(failure->trace));
    fputc('\n', out);
    fclose(out);
    return text;
}

void report_as_text(FILE *out, const HuntResult *result)
{
    uint64_t failed = 0;
    VECTOR_EACH (failure, result->failures)
        failed += failure->count;
    fprintf(out, "reprise: %lu of %lu runs failed, in %.1f s\n", failed, result->runs,
            result->seconds);
    if (failed && failed == result->runs)
        fputs("reprise: every run failed, so the cause may not be the schedule\n", out);
    VECTOR_EACH (failure, result->failures) {
        char *details = details_of(failure);
        fprintf(out, "\n%s, in %lu of the runs: ", failure_kind_names[failure->verdict.kind],
                failure->count);
        print_plain(out, failure->verdict.signature);
        fprintf(out, "\n%s", details);
        free(details);
    }
}

void report_as_json(const HuntResult *result)
{
    json_t *failures = json_array();
    VECTOR_EACH (failure, result->failures)
        json_array_append_new(
            failures, json_pack("{sssosIso}", "kind", failure_kind_names[failure->verdict.kind],
                                "signature", json_text(failure->verdict.signature), "count",
                                (json_int_t)failure->count, "trace", json_text(failure->trace)));
    print_json_object(json_pack("{sIsfso}", "runs", (json_int_t)result->runs, "seconds",
                                result->seconds, "failures", failures));
}

/* The program's text goes only in comments, where no '#' or '\' has a meaning. */
void report_as_tap(FILE *out, const HuntResult *result)
{
    fprintf(out, "TAP version 13\n1..%lu\n", larger(result->failures.count, 1));
    if (!result->failures.count)
        fprintf(out, "ok 1 - no failure in %lu runs\n", result->runs);
    size_t number = 0;
    VECTOR_EACH (failure, result->failures) {
        fprintf(out, "not ok %zu - %s in %lu of %lu runs\n# ", ++number,
                failure_kind_names[failure->verdict.kind], failure->count, result->runs);
        print_plain(out, failure->verdict.signature);
        char *details = details_of(failure);
        for (char *rest = details, *line; (line = strsep(&rest, "\n"));)
            if (*line)
                fprintf(out, "\n# %s", line);
        fputc('\n', out);
        free(details);
    }
}

void report_as_junit(FILE *out, const HuntResult *result)
{
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuite name=\"reprise hunt\" "
            "tests=\"%lu\" failures=\"%zu\" time=\"%.3f\">\n",
            larger(result->failures.count, 1), result->failures.count, result->seconds);
    if (!result->failures.count)
        fputs("  <testcase classname=\"reprise.hunt\" name=\"no failure\"/>\n", out);
    VECTOR_EACH (failure, result->failures) {
        char *details = details_of(failure);
        fputs("  <testcase classname=\"reprise.hunt\" name=\"", out);
        print_xml(out, failure->verdict.signature);
        fprintf(out, "\">\n    <failure type=\"%s\" message=\"%lu of %lu runs\">",
                failure_kind_names[failure->verdict.kind], failure->count, result->runs);
        print_xml(out, details);
        fputs("</failure>\n  </testcase>\n", out);
        free(details);
    }
    fputs("</testsuite>\n", out);
}
