# shellcheck shell=bash
# Replay executes the program, and notices when it strays from the trace.

# replay_tampered RECORD FROM TO
replay_tampered() {
    "$BUILD/tests/tools/tamper" "$TRACE" tampered.trace "$@"
    reprise replay tampered.trace
}

expect_divergence() {
    expect_refusal 125 "diverged at event [0-9]+, in thread [0-9]+ \\($1\\): $2"
    expect_match last.err '^ +[a-z0-9]+ +[0-9a-f]{16} '
}

test_other_input_takes_another_path() {
    echo 'count=1000' >input
    round_trip 0 -- sh -c '. ./input; while [ "$count" -gt 0 ]; do count=$((count - 1)); done'
    replay_tampered write count=1000 count=2000
    expect_divergence sh 'it stopped somewhere else'
    expect_match last.err '^  recorded: .* at pc 0x[0-9a-f]+ after [0-9]+ ticks'
    expect_match last.err '^  replayed: .* at pc 0x[0-9a-f]+ after [0-9]+ ticks'
}

# cat only moves the bytes, so nothing but its output can differ.
test_other_input_gives_other_output() {
    round_trip 0 -- cat < <(echo 'the original words')
    replay_tampered write original imitated
    expect_divergence cat 'its output differs'
    expect_empty last.out
}

test_other_isa() {
    round_trip 0 -- true
    replay_tampered isa "$(uname -m | cut -c 1-3)" vax
    expect_refusal 125 'recorded on vax'
    reprise show tampered.trace
    expect_status last 0
}

# dd only moves the bytes, and not to the output.
test_checksum_finds_a_difference_in_memory() {
    round_trip 0 --checksum -- dd bs=512 of=/dev/null status=none < <(echo original && sleep 2)
    replay_tampered write original imitated
    expect_divergence dd 'its memory differs between 0x[0-9a-f]+ and 0x[0-9a-f]+'
}

test_checksums_of_a_jvm_hold() {
    round_trip 0 --checksum -- java -cp "$WORKLOADS" Decimal 20
    reprise show "$TRACE" --events
    (($(grep -c ' checksum ' last.out) > 100)) || fail "hardly any checksums"
}
