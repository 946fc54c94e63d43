/* `reprise bisect`, over JVM options or the lines of a file. */
#include "cli/inquiry.h"
#include "search/choices.h"
#include "search/narrow.h"

#include <unistd.h>
#include <xxhash.h>

typedef struct {
    Inquiry inquiry;
    Choices choices;
    char *spare;
    json_t *answers; /* by key: sets come up again */
    uint64_t searches;
    uint64_t undecided;
} Minimiser;

static char *key_of(const Choices *choices, const bool *kept)
{
    uint64_t digest = choices->file ? XXH3_64bits(choices->file, strlen(choices->file)) : 0;
    for (size_t i = 0; i < choices->items.count; i++)
        digest = XXH3_64bits_withSeed(choices->items.items[i], strlen(choices->items.items[i]),
                                      digest + kept[i]);
    return format_text("%016lx", digest);
}

static Answer search_with(Minimiser *minimiser, const bool *kept, const char *key)
{
    const Choices *choices = &minimiser->choices;
    Setup setup = setup_create(minimiser->inquiry.incident, NULL);
    choices_apply(choices, kept, &setup, minimiser->spare);
    bool was_kept;
    Finding finding = inquiry_ask(&minimiser->inquiry, &setup, key, &was_kept);
    char *text = finding_text(&finding);
    notice("with %zu of the %zu: %s%s", count_kept(kept, choices->items.count),
           choices->items.count, text, was_kept ? " (from an earlier search)" : "");
    print_other_failures(stderr, &finding);
    Answer answer = finding.answer;
    minimiser->searches++;
    minimiser->undecided += answer == ANSWER_UNKNOWN;
    free(text);
    finding_free(&finding);
    setup_free(&setup);
    return answer;
}

static Answer ask_set(void *context, const bool *kept)
{
    Minimiser *minimiser = context;
    char *key = key_of(&minimiser->choices, kept);
    const json_t *known = json_object_get(minimiser->answers, key);
    Answer answer = known                   ? (Answer)json_integer_value(known)
                    : hunt_is_interrupted() ? ANSWER_UNKNOWN
                                            : search_with(minimiser, kept, key);
    json_object_set_new(minimiser->answers, key, json_integer(answer));
    free(key);
    return answer;
}

static void print_set(const Minimiser *minimiser, const bool *kept, bool as_json)
{
    const Strings *items = &minimiser->choices.items;
    json_t *smallest = json_array();
    if (!as_json)
        notice("the failure needs %zu of the %zu%s", count_kept(kept, items->count), items->count,
               minimiser->undecided ? ", or fewer: some sets gave no answer" : "");
    for (size_t i = 0; i < items->count; i++) {
        if (kept[i])
            json_array_append_new(smallest, json_text(items->items[i]));
        if (kept[i] && !as_json) {
            print_plain(stdout, items->items[i]);
            putchar('\n');
        }
    }
    if (as_json)
        print_json_object(json_pack(
            "{sosIsIsI}", "smallest", smallest, "items", (json_int_t)items->count, "searches",
            (json_int_t)minimiser->searches, "undecided", (json_int_t)minimiser->undecided));
    else
        json_decref(smallest);
}

int run_minimise(const char *trace, const InquiryOptions *options, Choosing choosing,
                 const char *file)
{
    Incident *incident = load_incident(trace, options);
    Minimiser minimiser = {.choices = choosing == CHOOSE_LINES ? choices_of_lines(incident, file)
                                                               : choices_of_options(incident, file),
                           .answers = json_object()};
    Setup setup = setup_create(incident, NULL);
    report_changed_inputs(&setup);
    setup_free(&setup);
    char *directory = hunt_create_directory();
    minimiser.spare = format_text("%s/lines", directory);
    minimiser.inquiry = inquiry_open(incident, options->time);
    inquiry_prepare(&minimiser.inquiry, NULL, options->time);
    size_t count = minimiser.choices.items.count;
    bool *kept = memset(allocate_zeroed(count), true, count);
    Answer whole = ask_set(&minimiser, kept);
    if (whole == ANSWER_YES)
        minimise(kept, count, ask_set, &minimiser);
    unlink(minimiser.spare);
    rmdir(directory);
    if (hunt_is_interrupted() || whole == ANSWER_UNKNOWN)
        fail("cannot tell: %s", hunt_is_interrupted()
                                    ? "interrupted; the same command goes on from here"
                                    : "the whole set gave no answer");
    if (whole == ANSWER_YES)
        print_set(&minimiser, kept, options->as_json);
    else if (options->as_json)
        print_json_object(json_pack("{snsI}", "smallest", "items", (json_int_t)count));
    if (whole == ANSWER_NO)
        notice("it does not fail even with all of them");
    free(kept);
    free(directory);
    free(minimiser.spare);
    json_decref(minimiser.answers);
    choices_free(&minimiser.choices);
    inquiry_close(&minimiser.inquiry);
    return whole == ANSWER_NO;
}
