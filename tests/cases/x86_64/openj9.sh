# shellcheck shell=bash
# The habits of OpenJ9 that take machine code to imitate.

test_fault_edit() { check_program fault_edit; }
test_live_patch() { check_program live_patch; }
test_spin_monitor() { check_program spin_monitor; }

# The second recording starts from what the first left; its replay, from a file that is gone.
test_shared_cache() {
    check_program shared_cache
    expect_match record.out '^cache began at 0$'
    record -- "$PROGRAMS/shared_cache"
    expect_passed
    expect_match record.out '^cache began at 100$'
    rm cache
    replay_and_compare
    expect_absent cache
}
