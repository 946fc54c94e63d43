# shellcheck shell=bash
# Every policy records a run that replays, and lets a correct program finish.

check_policy() {
    round_trip 0 --policy "$1" -- java -cp "$WORKLOADS" Racy 20000
    expect_match record.out '^deposits 80000, '
    round_trip 0 --policy "$1" --clock virtual -- "$WORKLOADS/bin/spin_and_yield"
    check_program condvar --policy "$1"
}

test_hold() { check_policy hold; }
test_pct() { check_policy pct; }
test_pos() { check_policy pos; }
test_chaos() { check_policy chaos; }

# The site is found and stopped at within one run.
test_one_recording_learns_sites() {
    round_trip 0 --policy pos --clock virtual --seed 90 -- "$PROGRAMS/race"
    reprise show "$TRACE" --events
    expect_match last.out 'preempt ticks=0 '
}
