/* What every policy must do: follow its seed, starve nobody, and keep its delays within bounds. */
#include "tests/unit/unit.h"

#include "scheduler/scheduler.h"

enum { THREADS = 8, TURNS = 20000, SEEDS = 20, NANOSECONDS_PER_TICK = 4 };

typedef struct {
    uint64_t digest;
    size_t turns_of[THREADS];
    uint64_t longest_wait;
    uint64_t idle_time;
    uint64_t time;
} Game;

static SiteBook book;

static uint64_t next_timeout(void *context, bool with_jvms_own)
{
    (void)context;
    return (with_jvms_own ? 3 : 200) * MILLISECOND;
}

/* Every thread is always ready again after its turn: the last as `last`, the rest as `others`. */
static Game play(const Policy *policy, uint64_t seed, Readiness others, Readiness last)
{
    memset(&book, 0, sizeof book);
    Scheduler scheduler = {.book = &book, .next_timeout = next_timeout};
    scheduler_restart(&scheduler, policy, seed);
    for (int32_t thread = 1; thread <= THREADS; thread++)
        scheduler_add(&scheduler, (Candidate){.thread = thread}, 0);
    Game game = {0};
    uint64_t ran_at[THREADS] = {0};
    for (int i = 0; i < TURNS; i++) {
        Turn turn;
        while (!scheduler_next(&scheduler, &turn, game.time)) {
            assert_int_not_equal(scheduler_patience(&scheduler), NEVER);
            game.idle_time += scheduler_patience(&scheduler);
            game.time += scheduler_patience(&scheduler);
        }
        assert_true(turn.ticks > 0 && turn.hints > 0);
        game.turns_of[turn.thread - 1]++;
        game.digest = random_mix(game.digest, turn.ticks ^ (uint64_t)turn.thread << 40);
        game.time += turn.ticks * NANOSECONDS_PER_TICK;
        ran_at[turn.thread - 1] = game.time;
        for (size_t thread = 0; thread < THREADS; thread++)
            game.longest_wait = larger(game.longest_wait, game.time - ran_at[thread]);
        Candidate back = {.thread = turn.thread,
                          .readiness = turn.thread < THREADS ? others : last};
        if (back.readiness == READY_AT_SITE && policy->site_bits)
            back.visit = (Visit){game.digest % 16, 1 + game.digest % 3, game.digest % 5 < 2};
        scheduler_add(&scheduler, back, game.time);
    }
    scheduler_free(&scheduler);
    return game;
}

TEST(the_seed_decides)
{
    for (const Policy *const *policy = policies; *policy; policy++) {
        uint64_t digest = play(*policy, 1, READY_AT_SITE, READY_TIMED_OUT).digest;
        assert_int_equal(digest, play(*policy, 1, READY_AT_SITE, READY_TIMED_OUT).digest);
        assert_int_not_equal(digest, play(*policy, 2, READY_AT_SITE, READY_TIMED_OUT).digest);
    }
}

TEST(nobody_is_delayed_for_long)
{
    for (const Policy *const *policy = policies; *policy; policy++)
        for (uint64_t seed = 0; seed < SEEDS; seed++) {
            Game game = play(*policy, seed, seed % (READY_AT_SITE + 1), seed / 4 + 1);
            assert_in_range(game.longest_wait, 0, SECOND);
            assert_in_range(game.idle_time, 0, game.time / 4 + 600 * MILLISECOND);
        }
}

TEST(fair_is_round_robin)
{
    Game game = play(&policy_fair, 4, READY_PREEMPTED, READY_PREEMPTED);
    for (size_t thread = 0; thread < THREADS; thread++)
        assert_int_equal(game.turns_of[thread], TURNS / THREADS);
}

TEST(a_partner_ends_a_hold)
{
    size_t meetings = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        Scheduler scheduler = {.book = &book, .next_timeout = next_timeout};
        scheduler_restart(&scheduler, &policy_hold, seed);
        scheduler_add(&scheduler, (Candidate){1, READY_AT_SITE, .visit = {1, 7, false}}, 0);
        bool awaits = scheduler.holds.items[0].awaits_partner;
        scheduler_add(&scheduler, (Candidate){2, READY_AT_SITE, .visit = {2, 7, false}}, 0);
        assert_int_equal(scheduler.ready.count, 0); /* two reads do not conflict */
        scheduler_add(&scheduler, (Candidate){3, READY_AT_SITE, .visit = {3, 7, true}}, 0);
        assert_true(!awaits || scheduler.ready.count == 1);
        meetings += awaits;
        scheduler_free(&scheduler);
    }
    assert_true(meetings > 0);
}

static uint64_t times_armed(const KnownSite *site)
{
    uint64_t count = 0;
    for (uint64_t seed = 0; seed < 2000; seed++) {
        Arming arming = sites_draw_arming(&book, seed, 6);
        count += sites_is_armed(&arming, site);
    }
    return count;
}

TEST(rare_untried_sites_of_the_program_are_favoured)
{
    memset(&book, 0, sizeof book);
    for (uint64_t name = 0; name < 300; name++)
        sites_note(&book, &(KnownSite){.name = name, .findings = SITE_CONTENDS, .tier = name % 3});
    KnownSite *plain = &book.sites[0], *hot = &book.sites[3], *stale = &book.sites[6];
    hot->heat = 20;
    stale->fruitless = 1000;
    assert_true(times_armed(plain) > 2 * times_armed(hot));
    assert_true(times_armed(plain) > 2 * times_armed(stale));
    assert_true(times_armed(plain) > 4 * times_armed(&book.sites[TIER_BARE_START]));
    assert_true(times_armed(&book.sites[TIER_BARE_START]) > 0);

    Visit first = {sites_key(stale), 9, true}, second = {sites_key(hot), 9, false};
    sites_note_access(&book, 1, &first);
    sites_note_access(&book, 2, &second);
    assert_true(sites_have_tried(&book, &first, &second));
    assert_false(sites_have_tried(&book, &second, &first));
    assert_int_equal(stale->fruitless, 0);
}

TEST(policies_are_found_by_name)
{
    assert_ptr_equal(policy_named("Random"), &policy_random);
    assert_null(policy_named("rand"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_seed_decides),
        cmocka_unit_test(nobody_is_delayed_for_long),
        cmocka_unit_test(fair_is_round_robin),
        cmocka_unit_test(a_partner_ends_a_hold),
        cmocka_unit_test(rare_untried_sites_of_the_program_are_favoured),
        cmocka_unit_test(policies_are_found_by_name)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
