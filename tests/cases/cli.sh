# shellcheck shell=bash disable=SC2034
# The commands that only report, and what Reprise says when it cannot start.

test_help() {
    local command
    reprise --help
    expect_status last 0
    for command in record replay show doctor; do
        expect_match last.out "\b$command\b"
    done
}

test_version() {
    reprise --version
    expect_status last 0
    expect_match last.out '^reprise [0-9]+\.[0-9]+'
}

test_doctor() {
    reprise doctor
    expect_status last 0
    cat last.out last.err >report
    expect_match report ptrace
    expect_match report seccomp
}

test_show() {
    round_trip 42 -- sh -c 'exit 42' distinctive-argument
    reprise show "$TRACE"
    expect_status last 0
    expect_match last.out distinctive-argument
    expect_match last.out '\b42\b'
}

test_show_json() {
    round_trip 42 -- sh -c 'exit 42'
    reprise show "$TRACE" --json
    expect_status last 0
    jq -es --argjson size "$(stat -c %s "$TRACE")" 'length == 1 and (.[0] |
        .complete == true and .exit_status == 42 and .events > 0 and .ticks > 0 and
        .trace_bytes == $size and .event_bytes > 0 and .event_bytes < $size)' last.out ||
        fail "not the expected summary"
}

test_show_events() {
    round_trip 0 -- mkdir made
    reprise show "$TRACE" --events
    expect_status last 0
    expect_match last.out mkdir
}

# refuse_usage REGEX ARGUMENT...: the message names what was wrong.
refuse_usage() {
    reprise "${@:2}"
    expect_refusal 125 "$1"
    expect_empty last.out
    expect_absent ran
}

test_no_arguments() {
    reprise
    expect_status last 125
    expect_match last.err record
}

test_bad_usage() {
    refuse_usage frobnicate frobnicate
    refuse_usage --frobnicate record --frobnicate -- touch ran
    refuse_usage command record
    refuse_usage 'policy|unheard-of' record --policy unheard-of -- touch ran
    refuse_usage 'clock|sundial' record --clock sundial -- touch ran
    refuse_usage 'seed|12x' record --seed 12x -- touch ran
    refuse_usage cpus record --cpus 0 -- touch ran
    refuse_usage 'trace|TRACE' replay
    refuse_usage 'trace|TRACE' show
}

test_missing_command() {
    reprise record -o "$TRACE" -- no-such-command
    expect_refusal 127 no-such-command
}

test_command_not_executable() {
    echo 'echo ran' >plain
    reprise record -o "$TRACE" -- ./plain
    expect_refusal 126 'plain.*Permission denied'
}

test_ptrace_forbidden() {
    LAUNCHER=("$PROGRAMS/deny_ptrace")
    reprise record -o "$TRACE" -- touch ran
    expect_refusal 125 ptrace
    expect_absent ran
}

test_doctor_with_ptrace_forbidden() {
    LAUNCHER=("$PROGRAMS/deny_ptrace")
    reprise doctor
    expect_status last 125
    cat last.out last.err >report
    expect_match report ptrace
}
