/* What every policy must do: follow its seed, and starve nobody. */
#include "tests/unit/unit.h"

#include "scheduler/scheduler.h"

enum { THREADS = 8, TURNS = 20000 };

/* Threads below `sleepers` come back from a timeout after every turn. Returns a digest. */
static uint64_t play(const Policy *policy, uint64_t seed, int32_t sleepers,
                     size_t turns_of[THREADS])
{
    Scheduler scheduler = scheduler_create(policy, seed);
    for (int32_t thread = 0; thread < THREADS; thread++) {
        scheduler_add(&scheduler, thread, READY_WOKEN, 0);
        turns_of[thread] = 0;
    }
    uint64_t digest = 0;
    uint64_t now = 0;
    for (int i = 0; i < TURNS; i++) {
        Turn turn;
        while (!scheduler_next(&scheduler, &turn, now)) {
            assert_int_not_equal(scheduler_patience(&scheduler, now), NEVER);
            now += scheduler_patience(&scheduler, now);
        }
        assert_true(turn.ticks > 0 && turn.hints > 0);
        turns_of[turn.thread]++;
        digest = random_next(&(uint64_t){digest ^ turn.ticks ^ (uint64_t)turn.thread << 40});
        scheduler_add(&scheduler, turn.thread,
                      turn.thread < sleepers ? READY_TIMED_OUT : READY_PREEMPTED, now);
    }
    scheduler_free(&scheduler);
    return digest;
}

TEST(the_seed_decides)
{
    size_t turns[THREADS];
    for (const Policy *const *policy = policies; *policy; policy++) {
        assert_int_equal(play(*policy, 1, 2, turns), play(*policy, 1, 2, turns));
        assert_int_not_equal(play(*policy, 1, 2, turns), play(*policy, 2, 2, turns));
    }
}

TEST(short_sleepers_starve_nobody)
{
    size_t turns[THREADS];
    for (const Policy *const *policy = policies; *policy; policy++) {
        play(*policy, 3, THREADS - 1, turns);
        assert_true(turns[THREADS - 1] > TURNS / THREADS / 8);
    }
}

TEST(fair_is_round_robin)
{
    size_t turns[THREADS];
    play(&policy_fair, 4, 0, turns);
    for (size_t thread = 0; thread < THREADS; thread++)
        assert_int_equal(turns[thread], TURNS / THREADS);
}

TEST(an_empty_queue_gives_no_turn)
{
    Scheduler scheduler = scheduler_create(policies[0], 5);
    Turn turn;
    assert_false(scheduler_next(&scheduler, &turn, 0));
}

TEST(policies_are_found_by_name)
{
    assert_ptr_equal(policy_named("Random"), &policy_random);
    assert_null(policy_named("rand"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_seed_decides), cmocka_unit_test(short_sleepers_starve_nobody),
        cmocka_unit_test(fair_is_round_robin), cmocka_unit_test(an_empty_queue_gives_no_turn),
        cmocka_unit_test(policies_are_found_by_name)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
