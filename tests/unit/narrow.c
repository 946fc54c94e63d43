/* The sequential test keeps its promise, and the searches over lists find what was planted. */
#include "tests/unit/unit.h"

#include "search/narrow.h"

enum { ROUNDS = 4000, MOST_ITEMS = 40 };

TEST(no_is_never_said_before_three_over_p_runs)
{
    for (uint64_t runs = 1; runs < 300; runs += 7)
        for (uint64_t failures = 1; failures <= runs; failures += 1 + failures / 2) {
            Rate rate = {failures, runs};
            uint64_t needed = evidence_runs_needed(rate, ENOUGH_CONFIDENCE);
            assert_true(needed * failures >= 3 * runs);
            assert_true(evidence_confidence(rate, needed) >= ENOUGH_CONFIDENCE);
            assert_true(evidence_runs_needed(rate, WANTED_CONFIDENCE) >= needed);
        }
    assert_true(evidence_runs_needed((Rate){0, 100}, ENOUGH_CONFIDENCE) == NEVER);
    assert_true(evidence_confidence((Rate){20, 1000}, 98) < 0.87);
}

/* The rate is measured as shrink does, up to a few failures. */
TEST(a_build_with_the_bug_is_seldom_cleared)
{
    for (uint64_t odds = 2; odds <= 50; odds *= 5) {
        uint64_t random = odds, cleared = 0;
        for (int round = 0; round < ROUNDS; round++) {
            Rate rate = {0};
            for (; rate.failures < 4; rate.runs++)
                rate.failures += !random_below(&random, odds);
            uint64_t left = evidence_runs_needed(rate, WANTED_CONFIDENCE);
            while (left && random_below(&random, odds))
                left--;
            cleared += !left;
        }
        assert_true(cleared < ROUNDS * 3 / 100);
    }
}

typedef struct {
    Answer answers[MOST_ITEMS];
    bool flags[MOST_ITEMS];
    size_t count;
    size_t questions;
} Planted;

static Answer ask_build(void *context, size_t index)
{
    Planted *planted = context;
    assert_true(index < planted->count && !planted->flags[index]);
    planted->flags[index] = true;
    planted->questions++;
    return planted->answers[index];
}

TEST(the_boundary_is_found_around_builds_with_no_answer)
{
    for (uint64_t seed = 0; seed < ROUNDS; seed++) {
        uint64_t random = seed;
        Planted planted = {.count = 2 + random_below(&random, MOST_ITEMS - 1)};
        size_t change = random_below(&random, planted.count + 1), gaps = 0;
        size_t before = NEVER, after = NEVER;
        for (size_t i = 0; i < planted.count; i++) {
            bool is_gap = seed % 3 == 0 && !random_below(&random, 3);
            planted.answers[i] = is_gap ? ANSWER_UNKNOWN : (Answer)((i < change) == seed % 2);
            gaps += is_gap;
            before = !is_gap && i < change ? i : before;
            after = !is_gap && i >= change && after == NEVER ? i : after;
        }
        Bisection found = bisect(planted.count, ask_build, &planted);
        assert_true(found.boundary == (before == NEVER ? NEVER : after));
        assert_true(found.boundary == NEVER || found.before == before);
        assert_true(planted.questions <= 2 + 6 + gaps * 2);
    }
}

static Answer ask_set(void *context, const bool *kept)
{
    const Planted *planted = context;
    for (size_t i = 0; i < planted->count; i++)
        if (planted->flags[i] && !kept[i])
            return i % 2 ? ANSWER_NO : ANSWER_UNKNOWN;
    return ANSWER_YES;
}

TEST(the_smallest_set_is_the_planted_one)
{
    for (uint64_t seed = 0; seed < ROUNDS; seed++) {
        uint64_t random = seed;
        Planted planted = {.count = 1 + random_below(&random, MOST_ITEMS)};
        for (uint64_t needed = random_below(&random, 4); needed--;)
            planted.flags[random_below(&random, planted.count)] = true;
        bool kept[MOST_ITEMS];
        memset(kept, true, sizeof kept);
        minimise(kept, planted.count, ask_set, &planted);
        assert_memory_equal(kept, planted.flags, planted.count);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_is_never_said_before_three_over_p_runs),
        cmocka_unit_test(a_build_with_the_bug_is_seldom_cleared),
        cmocka_unit_test(the_boundary_is_found_around_builds_with_no_answer),
        cmocka_unit_test(the_smallest_set_is_the_planted_one)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
