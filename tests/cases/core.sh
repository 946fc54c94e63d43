# shellcheck shell=bash disable=SC2016
# `core`, opened by real gdb.
. "$ROOT/tests/debug.sh"

test_holds_what_gdb_sees_in_the_replay() {
    local event
    record_debuggee
    list_writes "$(address_of received)" .event
    event=$(tail -n 1 listed)
    cat >look.gdb <<'END'
echo from here\n
printf "> %d %d\n", total, by_worker
info all-registers
backtrace
thread 2
echo from here\n
info all-registers
backtrace
END
    debug --at "$event" <look.gdb
    sed -n '/^from here/,$p' last.out | grep -E '^([a-z0-9_]+  |#)' >live
    expect_match live '^#[0-9]+ .* work '
    reprise core "$TRACE" --at "$event" -o run.core
    expect_status last 0
    [[ $(stat -c %a run.core) == 600 ]] || fail "others can read the core"
    capture last gdb -nx -batch "$PROGRAMS/debuggee" run.core -x look.gdb
    expect_said '10 42'
    sed -n '/^from here/,$p' last.out | grep -E '^([a-z0-9_]+  |#)' >dumped
    comparable live >live.sorted
    comparable dumped >dumped.sorted
    expect_same live.sorted dumped.sorted
}

# gdb's own description of a core gives some registers other types, but the same bits. In a replay
# it reads the libraries from its target.
comparable() {
    sed -E 's/ from target:/ from /
        s/^([a-z0-9_]+) +(0x[0-9a-f]+).*/\1 \2/
        s/^([a-z0-9_]+) .*(v[0-9]_int64 = [^}]*).*/\1 \2/' "$1" | sort
}

test_is_of_the_failure_by_default() {
    WIDEN_RACE=1 record --clock virtual -- "$WORKLOADS/bin/missing_stack_map"
    reprise core "$TRACE" -o run.core
    capture last gdb -nx -batch "$WORKLOADS/bin/missing_stack_map" run.core -ex backtrace \
        -ex 'printf "> %d threads\n", $_inferior_thread_count'
    expect_match last.out 'terminated with signal SIGABRT'
    expect_match last.out '^#[0-9]+ .* collect '
    expect_said '4 threads'
}

test_refusals_lose_nothing() {
    record_debuggee
    cp "$TRACE" copy
    echo precious >old.core
    reprise core "$TRACE"
    expect_refusal 125 'needs a file to write'
    reprise core "$TRACE" --at 999999 -o old.core
    expect_refusal 125 'has no event 999999'
    expect_lines old.core precious
    reprise core "$TRACE" -o run.trace
    expect_refusal 125 'it is the trace'
    expect_same "$TRACE" copy
    reprise core "$TRACE" -o .
    expect_refusal 125 'not a regular file'
    reprise core "$TRACE" -o nowhere/run.core
    expect_refusal 125 'cannot create nowhere/run.core: No such file'
    reprise core "$TRACE" -o old.core
    expect_status last 0
    expect_match old.core '^.ELF'
}
