# shellcheck shell=bash
# The habits of OpenJ9 that take machine code to imitate.

test_fault_edit() { check_program fault_edit; }
test_live_patch() { check_program live_patch; }
test_spin_monitor() { check_program spin_monitor; }
