# shellcheck shell=bash
# Searching. Each case has its own seeds, since equal seeds give equal process ids.

# hunt STATUS FILTER ARGUMENT...: FILTER is true of the JSON report.
hunt() {
    mkdir -p tmp
    TMPDIR=$PWD/tmp reprise hunt -o kept --json --time 100s "${@:3}"
    expect_status last "$1"
    cp last.out report.json
    jq -e "$2" report.json >/dev/null || fail "not true of the report: $2"
    rmdir tmp
}

# expect_found KIND REPLAY_STATUS ARGUMENT...
expect_found() {
    hunt 1 ".failures | length == 1 and .[0].kind == \"$1\"" "${@:3}"
    expect_match last.err '^reprise replay kept/.*\.trace$'
    reprise replay "$(jq -r '.failures[0].trace' report.json)"
    expect_status last "$2"
    expect_match last.out '^lost an update'
}

test_crash() { expect_found crash 139 --seed 1000 -- "$PROGRAMS/lost_update" crash; }
test_hang() { expect_found hang 124 --seed 2000 -- "$PROGRAMS/lost_update" hang; }
test_exit() { expect_found exit 3 --seed 3000 -- "$PROGRAMS/lost_update" exit; }
test_output() { expect_found output 0 --seed 4000 --fail-on '^lost' -- "$PROGRAMS/lost_update"; }

test_correct_program() {
    hunt 0 '.runs == 60 and .failures == []' --seed 5000 --runs 60 -- "$PROGRAMS/lost_update"
}

test_equal_failures_are_counted_once() {
    hunt 1 '.runs == 300 and (.failures | length == 1 and .[0].count > 1)' --seed 6000 \
        --runs 300 --keep-going --tap tap --junit junit -- "$PROGRAMS/lost_update" exit
    expect_match tap '^not ok 1 - exit'
    expect_match junit 'name="status 3 \| lost an update at N in &lt;process&gt; N &amp; \?\?"'
}

test_each_run_has_its_own_scratch_directory() {
    hunt 0 '.runs == 10' --seed 7000 --runs 10 -- "$PROGRAMS/lost_update" quiet '{scratch}/file'
}

test_every_run_failing_is_said() {
    hunt 1 '.failures[0].count == 3' --seed 8000 --runs 3 --keep-going -- false
    expect_match last.err 'every run failed'
}

test_shards_take_different_seeds() {
    hunt 1 '.failures[0].trace | test("seed9001-")' --seed 9000 --shard 1/2 --runs 1 -- false
    hunt 1 '.failures[0].trace | test("seed9000-")' --seed 9000 --shard 2/2 --runs 1 -- false
}

test_jvm_hang() {
    hunt 1 '.failures[0] | .kind == "hang" and (.signature | test("LockOrder"))' --seed 10000 \
        -- java -cp "$WORKLOADS" LockOrder
    reprise replay "$(jq -r '.failures[0].trace' report.json)"
    expect_status last 124
    expect_match last.out 'Found one Java-level deadlock'
}

test_missing_command() {
    reprise hunt -- no-such-command
    expect_refusal 127 no-such-command
}
