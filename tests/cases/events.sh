# shellcheck shell=bash
# What does and does not become an event.

# expect_summary FILTER
expect_summary() {
    reprise show "$TRACE" --json
    jq -e "$1" last.out >/dev/null || fail "not true of the trace: $1"
}

test_clock_reads_cost_no_stop() {
    check_program stop_free
    expect_summary '.system_calls < 100'
}

test_profiling_timer_is_a_sampler() {
    check_program itimer --policy random
    expect_samples 'profiling timer'
}

test_jit_sampler_is_a_sampler() {
    check_program sampler --policy random
    expect_samples 'sampler wake-up'
}

test_program_text_stays_text() {
    local awkward=$'quote" \\ \033[2J \xff'
    round_trip 0 -- true "$awkward"
    expect_summary '.command[1] == "quote\" \\ \u001b[2J \ufffd"'
    reprise show "$TRACE"
    eval "local shown=($(sed -n 's/^command *//p' last.out))"
    [[ ${shown[1]} == "$awkward" ]] || fail "the command is not quoted for a shell"
}
