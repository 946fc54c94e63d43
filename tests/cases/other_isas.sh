# shellcheck shell=bash
# Traces of tests/traces/crash.c, recorded on each ISA, in either byte order.

each_other_isa() {
    local isa
    for isa in x86_64 aarch64 ppc64le s390x; do
        TRACE=$ROOT/tests/traces/$isa/crash.trace
        [[ $isa == "$(uname -m)" ]] || "$1" "$isa"
    done
}

expect_crash_shown() {
    reprise show "$TRACE" --json
    jq -e --arg isa "$1" '.isa == $isa and (.verdict.fault | .signal == "SIGSEGV" and
        .address == "0x5000" and .stack[0].name == "_start" and .stack[0].line == 8)' \
        last.out >/dev/null || fail "the crash on $1 is not shown"
}

expect_refused() {
    reprise replay "$TRACE"
    expect_refusal 125 "recorded on $1, and this machine is $(uname -m)"
}

test_shown() { each_other_isa expect_crash_shown; }
test_not_replayed() { each_other_isa expect_refused; }
