# shellcheck shell=bash
# The program cannot tell that it runs from a code cache.

test_red_zone() { check_program red_zone; }
test_flags() { check_program flags; }
test_own_code() { check_program own_code; }
test_fault_context() { check_program fault_context; }
test_fault_rep_movs() { check_program fault_rep_movs; }
test_signal_position() { check_program signal_position; }
test_signal_vectors() { check_program signal_vectors; }
