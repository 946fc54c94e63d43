# shellcheck shell=bash
# shrink. Each case has its own seed, since equal seeds give equal process ids.
. "$ROOT/tests/builds.sh"

# expect_shrunk MOST_SWITCHES REPLAY_STATUS SEED COMMAND...
expect_shrunk() {
    hunt_trace --seed "$3" -- "${@:4}"
    reprise shrink "$TRACE" -o small.trace --schedule-out steps --time 110s --json
    expect_status last 0
    expect_json ".switches >= 1 and .switches <= $1 and .failures * 2 > .tries"
    reprise replay small.trace
    expect_status last "$2"
}

test_depth_1_with_a_timer() { expect_shrunk 2 139 20000 "$WORKLOADS/bin/early_alarm"; }
test_depth_3() { expect_shrunk 4 1 21000 "$WORKLOADS/bin/aba_stack"; }
test_depth_4() { expect_shrunk 5 134 22000 "$WORKLOADS/bin/missing_stack_map"; }

test_profiling_signal() {
    expect_shrunk 1 124 23000 "$WORKLOADS/bin/profiler_lock"
    expect_match steps '^sample main '
}

test_schedule_is_a_regression_test() {
    expect_shrunk 1 3 24000 "$PROGRAMS/lost_update" exit
    expect_match steps '^# 1\. main was held at (add_one|main).*lost_update\.c:[0-9]+.*while lost_update ran'
    round_trip 3 --clock virtual --schedule steps -- "$PROGRAMS/lost_update" exit
    reprise shrink "$TRACE" -o "$TRACE"
    expect_status last 0
    expect_match last.out '^It needs 1 forced switch,'
}

test_java() {
    expect_shrunk 3 124 25000 java -cp "$WORKLOADS" LockOrder
    expect_match last.out 'Found one Java-level deadlock'
    expect_match steps '^hold (purchase|refund) (at|in) (LockOrder|Race)\.'
}

test_fail_on_is_remembered() {
    hunt_trace --seed 26000 --fail-on '^lost' -- "$PROGRAMS/lost_update"
    reprise shrink "$TRACE" -o small.trace --json
    expect_json '.kind == "output" and .switches == 1'
}

test_refusals_cost_no_file() {
    echo old >small.trace
    record -- true
    reprise shrink "$TRACE" -o small.trace
    expect_refusal 125 'did not fail'
    reprise shrink "$TRACE"
    expect_refusal 125 'needs a place'
    reprise shrink "$TRACE" -o small.trace --schedule-out "$TRACE"
    expect_refusal 125 'would overwrite'
    touch present
    record -- test ! -e present
    rm present
    reprise shrink "$TRACE" -o small.trace --time 2s
    expect_refusal 125 'no schedule brought the failure back'
    expect_lines small.trace old
    [[ $(echo small.*) == small.trace ]] || fail "a draft is left"
}
