# shellcheck shell=bash disable=SC2016
# What an emulated machine has time for of the JVM's, the hunts' and the debugger's work.
. "$ROOT/tests/debug.sh"

test_jit_on_many_threads() {
    round_trip 0 -- java -XX:+PrintCompilation -Xbatch '-XX:CompileCommand=compileonly,Racy*::*' \
        -cp "$WORKLOADS" Racy 30000
    expect_match record.out ' 4 +Racy::'
    expect_match record.out '^deposits 120000, balance [0-9]+, lost [0-9]+$'
}

# expect_hunted KIND REPLAY_STATUS COMMAND...
expect_hunted() {
    reprise hunt -o kept --json --seed 1 --time "${TIME_LIMIT}s" -- "${@:3}"
    expect_status last 1
    [[ $(jq -r '.failures[0].kind' last.out) == "$1" ]] || fail "the failure is no $1"
    TRACE=$(jq -r '.failures[0].trace' last.out)
    replay
    expect_status replay "$2"
}

test_hunt_for_a_hang() { expect_hunted hang 124 "$WORKLOADS/bin/late_pause"; }
test_hunt_for_a_collector_crash() { expect_hunted crash 134 "$WORKLOADS/bin/missing_stack_map"; }

test_reverse_continue() {
    record_debuggee
    debug <<'END'
break add
ignore 1 3
continue
delete
watch total
reverse-continue
printf "> back to %d\n", total
delete
break add
reverse-continue
reverse-continue
printf "> adding %d to %d\n", amount, total
END
    expect_said 'back to 3' 'adding 2 to 1'
}
