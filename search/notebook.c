/* The file is JSON, and is replaced whole. Text that may not be UTF-8 is kept in hexadecimal. */
#include "search/notebook.h"

#include "trace/inputs.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static json_t *json_hex(const char *text)
{
    TextBuilder builder;
    FILE *out = text_begin(&builder);
    for (; *text; text++)
        fprintf(out, "%02x", (unsigned char)*text);
    return json_taken_text(text_finish(&builder));
}

static char *text_of_hex(const char *hex)
{
    char *text = allocate_zeroed(strlen(hex) / 2 + 1);
    for (size_t i = 0; hex[2 * i] && hex[2 * i + 1]; i++)
        text[i] = (char)strtol((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);
    return text;
}

Notebook notebook_open(const Incident *incident)
{
    uint64_t size = 0, digest = 0;
    input_digest(incident->path, &size, &digest);
    json_t *subject = json_taken_text(
        format_text("%lu %016lx %d %s", size, digest, incident->header.virtual_clock,
                    incident->fail_on.text ? incident->fail_on.text : ""));
    Notebook notebook = {.path = format_text("%s.rerun", incident->path)};
    notebook.contents = json_load_file(notebook.path, 0, NULL);
    if (json_equal(json_object_get(notebook.contents, "subject"), subject) &&
        json_is_object(json_object_get(notebook.contents, "findings"))) {
        json_decref(subject);
        return notebook;
    }
    json_decref(notebook.contents);
    notebook.contents = json_pack("{sos{}}", "subject", subject, "findings");
    return notebook;
}

void notebook_close(Notebook *notebook)
{
    json_decref(notebook->contents);
    free(notebook->path);
}

static void save(Notebook *notebook)
{
    char *draft = format_text("%s.XXXXXX", notebook->path);
    int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0 || json_dumpfd(notebook->contents, fd, JSON_COMPACT) < 0 ||
        rename(draft, notebook->path) < 0) {
        if (!notebook->has_complained)
            notice("cannot keep results in %s: %s", notebook->path, strerror(errno));
        notebook->has_complained = true;
        unlink(draft);
    }
    if (fd >= 0)
        close(fd);
    free(draft);
}

static bool read_verdict(const char *kind, const char *signature, Verdict *verdict)
{
    *verdict = (Verdict){0};
    for (FailureKind known = FAILURE_NONE; known < FAILURE_KINDS; known++)
        verdict->kind = strcmp(kind, failure_kind_names[known]) == 0 ? known : verdict->kind;
    snprintf(verdict->signature, sizeof verdict->signature, "%s", signature);
    return verdict->kind != FAILURE_NONE;
}

static uint64_t count_in(const json_t *object, const char *key)
{
    json_int_t value = json_integer_value(json_object_get(object, key));
    return value < 0 ? 0 : (uint64_t)value;
}

static json_t *rate_as_json(Rate rate)
{
    return json_pack("{sIsI}", "failures", (json_int_t)rate.failures, "runs",
                     (json_int_t)rate.runs);
}

static Rate rate_of_json(const json_t *object)
{
    return (Rate){count_in(object, "failures"), count_in(object, "runs")};
}

bool notebook_read_baseline(const Notebook *notebook, Verdict *verdict, Baseline *baseline)
{
    const char *kind, *signature, *schedule;
    int is_from_start;
    json_t *rates;
    if (json_unpack(notebook->contents, "{s{sssssssbso}}", "baseline", "kind", &kind, "signature",
                    &signature, "schedule", &schedule, "from_start", &is_from_start, "rates",
                    &rates) != 0)
        return false;
    char *plain = text_of_hex(signature), *text = text_of_hex(schedule);
    bool is_read = read_verdict(kind, plain, verdict);
    if (is_read)
        *baseline =
            (Baseline){true, is_from_start, schedule_from_text(text, notebook->path), {{0}}};
    for (size_t stage = 0; is_read && stage < STAGES; stage++)
        baseline->rates[stage] = rate_of_json(json_array_get(rates, stage));
    free(plain);
    free(text);
    return is_read;
}

void notebook_write_baseline(Notebook *notebook, const Verdict *verdict, const Baseline *baseline)
{
    const Schedule *schedule = &baseline->schedule;
    char *text = schedule_text(&schedule->spots, schedule->steps.items, schedule->steps.count);
    json_t *rates = json_array();
    for (size_t stage = 0; stage < STAGES; stage++)
        json_array_append_new(rates, rate_as_json(baseline->rates[stage]));
    json_object_set_new(notebook->contents, "baseline",
                        json_pack("{sssososbso}", "kind", failure_kind_names[verdict->kind],
                                  "signature", json_hex(verdict->signature), "schedule",
                                  json_hex(text), "from_start", baseline->is_from_start, "rates",
                                  rates));
    free(text);
    save(notebook);
}

json_t *finding_as_json(const Finding *finding)
{
    json_t *stages = json_array(), *others = json_array();
    for (size_t i = 0; i < STAGES; i++) {
        const StageResult *stage = &finding->stages[i];
        json_array_append_new(stages, json_pack("{sssIsIsIso}", "stage", stage_names[i], "failures",
                                                (json_int_t)stage->failures, "runs",
                                                (json_int_t)stage->runs, "clean",
                                                (json_int_t)stage->evidence, "measured",
                                                rate_as_json(stage->measured)));
    }
    VECTOR_EACH (other, finding->others)
        json_array_append_new(others,
                              json_pack("{sssosI}", "kind", failure_kind_names[other->verdict.kind],
                                        "signature", json_text(other->verdict.signature), "count",
                                        (json_int_t)other->count));
    Rate total = finding_total(finding), rate = finding->stages[finding->deciding].measured;
    return json_pack("{sssIsIsfsos:s?sssososf}", "answer", answer_names[finding->answer],
                     "failures", (json_int_t)total.failures, "runs", (json_int_t)total.runs,
                     "confidence", finding->confidence, "rate",
                     rate.failures ? json_real((double)rate.failures / (double)rate.runs)
                                   : json_null(),
                     "reason", *finding->reason ? finding->reason : NULL, "decided_by",
                     stage_names[finding->deciding], "stages", stages, "different", others,
                     "seconds", finding->seconds);
}

static bool are_unchanged(const json_t *inputs)
{
    size_t index;
    json_t *entry;
    bool are_same = json_array_size(inputs) > 0;
    json_array_foreach(inputs, index, entry)
    {
        const char *hex = "";
        json_int_t size = 0, digest = 0;
        json_unpack(entry, "[sII]", &hex, &size, &digest);
        Input input = {text_of_hex(hex), (uint64_t)size, (uint64_t)digest, true};
        are_same &= input_state(&input) == INPUT_SAME;
        free(input.path);
    }
    return are_same;
}

bool notebook_read_finding(const Notebook *notebook, const char *key, Finding *finding)
{
    json_t *name = json_hex(key), *stages, *others, *inputs, *entry;
    json_t *object =
        json_object_get(json_object_get(notebook->contents, "findings"), json_string_value(name));
    json_decref(name);
    const char *answer, *deciding, *kind, *signature;
    *finding = (Finding){0};
    if (json_unpack(object, "{sssssFsFsososo}", "answer", &answer, "decided_by", &deciding,
                    "confidence", &finding->confidence, "seconds", &finding->seconds, "stages",
                    &stages, "different", &others, "inputs", &inputs) != 0 ||
        !are_unchanged(inputs))
        return false;
    finding->answer = strcmp(answer, answer_names[ANSWER_YES]) == 0 ? ANSWER_YES : ANSWER_NO;
    for (Stage stage = STAGE_SAVED; stage < STAGES; stage++) {
        entry = json_array_get(stages, stage);
        finding->stages[stage] = (StageResult){count_in(entry, "runs"), count_in(entry, "failures"),
                                               count_in(entry, "clean"),
                                               rate_of_json(json_object_get(entry, "measured"))};
        finding->deciding = strcmp(deciding, stage_names[stage]) == 0 ? stage : finding->deciding;
    }
    size_t index;
    json_array_foreach(others, index, entry)
    {
        OtherFailure other = {.count = count_in(entry, "count")};
        if (json_unpack(entry, "{ssss}", "kind", &kind, "signature", &signature) == 0 &&
            read_verdict(kind, signature, &other.verdict))
            VECTOR_PUSH(finding->others, other);
    }
    return true;
}

void notebook_write_finding(Notebook *notebook, const char *key, const Finding *finding)
{
    json_t *object = finding_as_json(finding), *inputs = json_array(), *name = json_hex(key);
    VECTOR_EACH (input, finding->inputs)
        json_array_append_new(inputs,
                              json_pack("[oII]", json_hex(input->path), (json_int_t)input->size,
                                        (json_int_t)input->digest));
    json_object_set_new(object, "inputs", inputs);
    json_object_set_new(json_object_get(notebook->contents, "findings"), json_string_value(name),
                        object);
    json_decref(name);
    save(notebook);
}
