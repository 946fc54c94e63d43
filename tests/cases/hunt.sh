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
    expect_match last.err 'Found one Java-level deadlock'
    reprise replay "$(jq -r '.failures[0].trace' report.json)"
    expect_status last 124
    expect_match last.out 'Found one Java-level deadlock'
}

test_missing_command() {
    reprise hunt -- no-such-command
    expect_refusal 127 no-such-command
}

check_policy() {
    expect_found exit 3 --seed "$2" --policy "$1" -- "$PROGRAMS/lost_update" exit
    reprise show "$(jq -r '.failures[0].trace' report.json)" --events
    expect_match last.out "branch .*$1"
    hunt 0 '.runs == 12' --seed $(($2 + 500)) --runs 12 --policy "$1" \
        -- "$WORKLOADS/bin/spin_and_yield"
}

test_policy_hold() { check_policy hold 11000; }
test_policy_pct() { check_policy pct 12000; }
test_policy_pos() { check_policy pos 13000; }
test_policy_chaos() { check_policy chaos 14000; }

test_a_seed_repeats_the_hunt() {
    local runs
    hunt 1 '.runs > 1' --seed 15000 --jobs 1 -- "$PROGRAMS/lost_update" exit
    runs=$(jq .runs report.json)
    hunt 1 ".runs == $runs" --seed 15000 --jobs 1 -- "$PROGRAMS/lost_update" exit
}

test_sites_in_compiled_code() {
    hunt 1 '.failures[0].signature == "status 3"' --seed 16000 --policy hold --runs 400 -- java \
        -Xcomp -XX:CompileCommand=quiet -XX:CompileOnly=Compiled::step -cp "$CLASSES" Compiled
}

test_sites_under_a_script() {
    expect_found exit 3 --seed 17000 -- sh -c '"$0" exit; exit $?' "$PROGRAMS/lost_update"
}

test_sites_after_a_file_is_made() {
    expect_found exit 3 --seed 18000 -- "$PROGRAMS/lost_update" exit '{scratch}/file'
}

test_a_fixed_file_is_used_by_one_run_at_a_time() {
    hunt 0 '.runs == 60' --seed 19000 --jobs 4 --runs 60 -- "$PROGRAMS/uses_outside" file taken
    expect_match last.err "every run uses $PWD/taken"
}

test_a_start_up_that_deletes_is_repeated() {
    hunt 0 '.runs == 20' --seed 29000 --runs 20 -- "$PROGRAMS/uses_outside" leftover left
}

test_a_run_can_work_in_its_scratch_directory() {
    hunt 0 '.runs == 20' --seed 30000 --runs 20 \
        -- env -C '{scratch}' "$PROGRAMS/uses_outside" file taken
    ! grep 'one at a time' last.err || fail 'the runs took turns'
}

test_a_fixed_port_too() {
    local port=$((20000 + $$ % 10000))
    hunt 0 '.runs == 60' --seed 20000 --jobs 4 --runs 60 -- "$PROGRAMS/uses_outside" port $port
    expect_match last.err "every run uses port $port"
}

test_temporary_files_need_no_turns() {
    hunt 0 '.runs == 60' --seed 21000 --jobs 4 --runs 60 \
        -- "$PROGRAMS/uses_outside" temporary tmp-XXXXXX
    ! grep 'one at a time' last.err || fail 'the runs took turns'
}

test_each_run_has_its_own_class_cache() {
    local cache=C290M21F1A64P_test_G45L00
    printf 'a%65535s' '' | tee original >$cache
    hunt 0 '.runs == 40' --seed 22000 --jobs 4 --runs 40 -- "$PROGRAMS/uses_outside" cache $cache
    expect_same original $cache
    ! grep 'one at a time' last.err || fail 'the runs took turns'
}

test_a_spin_that_never_passes() {
    hunt 1 '.runs == 1 and (.failures[0].signature | test("^livelock"))' --seed 23000 \
        -- "$PROGRAMS/spin_for_ever"
}

test_a_spin_for_a_long_sleeper_is_no_hang() {
    hunt 0 '.runs == 1' --seed 24000 --runs 1 -- "$PROGRAMS/spin_for_ever" 10000
}

test_from_a_failure_repeats_it() {
    expect_found crash 139 --seed 25000 -- "$PROGRAMS/lost_update" crash '{scratch}/file'
    mv kept/*.trace failure.trace
    hunt 1 '.runs == 1 and .failures[0].kind == "crash"' --from failure.trace
    expect_match last.err 'repeated ([0-9]+) of the trace.s \1 events'
}

test_from_a_pass_takes_its_directory_and_environment() {
    mkdir elsewhere
    (cd elsewhere && touch marker && WAY=exit TRACE=../pass.trace \
        record --seed 26000 -- sh -c 'test -f marker && exec "$0" "$WAY"' "$PROGRAMS/lost_update")
    expect_found exit 3 --seed 26500 --from pass.trace
    rm -r elsewhere
    reprise hunt --from pass.trace
    expect_refusal 125 'elsewhere, which cannot be entered'
}

test_from_a_jvm_repeats_its_races() {
    record --clock virtual --seed 27000 --policy random -- java -cp "$WORKLOADS" Racy 100000
    hunt 1 '.runs == 1' --from "$TRACE" --fail-on '^deposits'
    reprise replay "$(jq -r '.failures[0].trace' report.json)"
    expect_same record.out last.out
}

test_from_needs_a_trace_and_no_command() {
    reprise hunt --from missing.trace
    expect_refusal 125 missing.trace
    reprise hunt --from missing.trace -- true
    expect_refusal 125 'not both'
}

test_an_interruption_keeps_what_was_found() {
    mkdir tmp
    TMPDIR=$PWD/tmp timeout -s KILL "$TIME_LIMIT" "$REPRISE" hunt -o kept --json --keep-going \
        --time 1h --seed 28000 -- "$PROGRAMS/lost_update" exit >report.json &
    local hunter=$! status=0
    wait_until compgen -G 'kept/*.trace'
    kill -TERM $hunter
    wait $hunter || status=$?
    ((status == 1)) || fail "status $status"
    reprise replay "$(jq -r '.failures[0].trace' report.json)"
    expect_status last 3
    rmdir tmp
}
