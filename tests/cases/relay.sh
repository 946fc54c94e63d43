# shellcheck shell=bash
# Calls and thread switches that are made with no stop.

test_acts_like_a_stop() { check_program relay; }
test_acts_like_a_stop_with_virtual_clock() { check_program relay --clock virtual; }

# `core` replays with a stop at every event.
test_replays_one_stop_at_a_time() {
    record -- "$PROGRAMS/relay"
    expect_passed
    reprise core "$TRACE" -o core
    expect_status last 0
}

test_script_replays_a_run_that_stopped() { check_program relay --policy random; }

test_spares_the_stops() {
    local stops
    # shellcheck disable=SC2016
    capture record sh -c 'exec "$@" $$' sh "$REPRISE" record -o "$TRACE" -- "$PROGRAMS/relay"
    expect_passed
    stops=$(sed -n 's/^stops //p' record.out)
    reprise show "$TRACE" --json
    (($(jq .events last.out) > 8 * stops)) || fail "$stops stops"
}

test_output_through_a_pipe() {
    timeout -s KILL "$TIME_LIMIT" "$REPRISE" record -o "$TRACE" -- "$PROGRAMS/relay" | cat >piped
    replay
    expect_same piped replay.out
    [[ $(grep -c '^line' piped) == 200 ]] || fail "lines are missing"
}
