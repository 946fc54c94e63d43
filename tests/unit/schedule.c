/* Whatever is printed is read back, however it is saved; and no text upsets the parser. */
#include "tests/unit/unit.h"

#include "base/lines.h"
#include "scheduler/schedule.h"

enum { ROUNDS = 3000 };

static const char *const pieces[] = {"hold",    "until", "at",     "in",       "for",   "the",
                                     "2nd",     "start", "blocks", "reaches",  "visit", "3",
                                     "\"",      "\\",    "#",      " ",        "\t",    "a",
                                     "Foo.bar", "::",    "*",      "\xc3\xa9", "\x01",  "ends",
                                     "times",   "5ms",   "sample", "others",   "wait"};

static void random_text(uint64_t *random, char *text, const char *joint)
{
    for (uint64_t count = 1 + random_below(random, 6); count--;)
        text = stpcpy(stpcpy(text, pieces[random_below(random, COUNT_OF(pieces))]), joint);
}

static Juncture random_juncture(uint64_t *random, Spots *spots)
{
    Spot spot = {.kind = (SpotKind)random_below(random, SPOT_CODE + 1)};
    if (spot.kind != SPOT_START && spot.kind != SPOT_CODE)
        random_text(random, spot.name, "");
    spot.number = spot.kind >= SPOT_OFFSET ? random_next(random) >> random_below(random, 64) : 0;
    Juncture juncture = {.actor.ordinal = (uint32_t)random_below(random, 30),
                         .spot = spots_add(spots, &spot),
                         .visit = spot.kind == SPOT_START ? 1 : random_magnitude(random, 40)};
    random_text(random, juncture.actor.name, "");
    return juncture;
}

static ScheduleStep random_step(uint64_t *random, Spots *spots)
{
    ScheduleStep step = {.is_sample = !random_below(random, 8), .times = 1};
    step.at = random_juncture(random, spots);
    if (step.is_sample)
        return step;
    step.until = (Until)random_below(random, UNTIL_TIME + 1);
    if (step.until == UNTIL_REACHES)
        step.other = random_juncture(random, spots);
    else if (step.until == UNTIL_BLOCKS || step.until == UNTIL_ENDS)
        random_text(random, step.other.actor.name, "");
    if (step.until <= UNTIL_BLOCKS)
        step.times = 1 + random_below(random, 3);
    if (step.until == UNTIL_TIME || random_below(random, 2))
        step.duration = random_magnitude(random, 30) * MICROSECOND;
    return step;
}

static void assert_same_juncture(const Spots *wanted, const Juncture *a, const Spots *got,
                                 const Juncture *b)
{
    assert_true(actors_equal(&a->actor, &b->actor));
    assert_int_equal(a->visit, b->visit);
    assert_int_equal(wanted->items[a->spot].kind, got->items[b->spot].kind);
    assert_int_equal(wanted->items[a->spot].number, got->items[b->spot].number);
    assert_string_equal(wanted->items[a->spot].name, got->items[b->spot].name);
}

TEST(a_printed_step_is_read_back)
{
    static const char *const endings[] = {"\n", "\r\n", "\r"};
    for (uint64_t seed = 0; seed < ROUNDS; seed++) {
        uint64_t random = seed;
        Spots spots = {0};
        ScheduleStep step = random_step(&random, &spots);
        char *line = step_text(&spots, &step);
        const char *ending = endings[seed % COUNT_OF(endings)];
        char *text = format_text("%s# why%s %s\t%s # so%s", seed % 2 ? "\xef\xbb\xbf" : "", ending,
                                 ending, line, ending);
        Schedule read = schedule_from_text(text, line);
        assert_int_equal(read.steps.count, 1);
        const ScheduleStep *got = read.steps.items;
        assert_int_equal(got->line, 3);
        assert_int_equal(got->is_sample, step.is_sample);
        assert_int_equal(got->until, step.until);
        assert_int_equal(got->times, step.times);
        assert_int_equal(got->duration, step.duration);
        assert_true(actors_equal(&got->other.actor, &step.other.actor));
        assert_same_juncture(&spots, &step.at, &read.spots, &got->at);
        if (step.until == UNTIL_REACHES)
            assert_same_juncture(&spots, &step.other, &read.spots, &got->other);
        schedule_free(&read);
        VECTOR_FREE(spots);
        free(text);
        free(line);
    }
}

TEST(any_line_is_a_step_or_an_error_with_its_number)
{
    size_t accepted = 0, refused = 0;
    for (uint64_t seed = 0; seed < 10 * ROUNDS; seed++) {
        char text[256] = "\nhold a at ";
        random_text(&(uint64_t){seed}, text + (seed % 2 ? strlen(text) : 1), " ");
        Strings lines = split_lines(text);
        Schedule schedule;
        char *error = schedule_parse(&lines, &schedule);
        if (error)
            assert_memory_equal(error, "line 2: ", strlen("line 2: "));
        refused += error != NULL;
        accepted += !error && schedule.steps.count;
        free(error);
        schedule_free(&schedule);
        strings_free(&lines);
    }
    assert_true(accepted > ROUNDS / 10 && refused > ROUNDS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_printed_step_is_read_back),
        cmocka_unit_test(any_line_is_a_step_or_an_error_with_its_number)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
