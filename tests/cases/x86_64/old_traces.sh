# shellcheck shell=bash
# A trace of each format version, of tests/traces/x86_64/sample.S.

# expect_replay VERSION OUTPUT EVENTS
expect_replay() {
    TRACE=$ROOT/tests/traces/x86_64/version$1.trace
    replay
    expect_status replay 3
    expect_lines replay.out "$2"
    reprise show "$TRACE" --json
    [[ $(jq .events last.out) == "$3" ]] || fail "not $3 events"
}

test_version_1() { expect_replay 1 ajhyykka 498; }
test_version_2() { expect_replay 2 ksakmhir 467; }
