# shellcheck shell=bash
# `record --hang-after`.

test_lost_wakeup_beside_a_timer() {
    record --clock virtual --hang-after 30s -- java -cp "$CLASSES" Stuck
    expect_status record 124
    expect_match record.err '^reprise: .*hung'
    expect_match record.out 'at Stuck\.awaitNobody'
    replay
    expect_status replay 124
    expect_same record.out replay.out
    reprise show "$TRACE"
    expect_match last.out '^A stall'
    expect_match last.out 'ticker .*through [0-9]+ timeouts'
}

test_long_sleep_is_no_hang() {
    record --clock virtual --hang-after 30s -- java -cp "$CLASSES" Stuck 300
    expect_passed
}

test_deadlock_on_the_real_clock() {
    mkfifo nobody
    record --hang-after 200ms -- cat nobody
    expect_status record 124
    reprise show "$TRACE"
    expect_match last.out '^A deadlock'
}
