# shellcheck shell=bash
# Processes outside the recording cannot make a replay differ.

# write_from_outside OFFSET: while the recorded program has the file mapped.
write_from_outside() {
    printf abcd >shared
    mkfifo gate
    exec 3<>gate
    start_recording -- "$PROGRAMS/outside_writer" <gate
    wait_for_output mapped
    printf X | dd of=shared bs=1 seek="$1" conv=notrunc status=none
    echo >&3
    finish_recording
    expect_lines record.out mapped Pbcd
    replay
    expect_same record.out replay.out
}

test_changes_to_other_bytes_are_merged() {
    write_from_outside 2
    expect_empty record.err
    [[ $(<shared) == PbXd ]] || fail "the file holds $(<shared)"
}

test_changes_to_the_same_byte_are_reported() {
    write_from_outside 0
    expect_match record.err '^reprise: .*/shared .*outside the recording'
    [[ $(<shared) == Xbcd ]] || fail "the file holds $(<shared)"
}

test_running_child_is_killed() {
    start_recording -- sh -c 'sh -c "echo started; while :; do :; done"; echo "status $?"'
    wait_for_output started
    kill -KILL "$(pgrep -P "$RECORDER" -f '^sh -c echo started')"
    finish_recording
    expect_lines record.out started 'status 137'
    replay_and_compare
}

test_time_is_not_skipped_for_an_outside_lock() {
    exec 9>lock
    flock 9
    start_recording --clock virtual -- "$PROGRAMS/awaits_lock" lock 9>&-
    wait_for_output '^waiting'
    flock -u 9
    finish_recording
    expect_passed
}
