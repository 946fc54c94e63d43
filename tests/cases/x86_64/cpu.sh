# shellcheck shell=bash
# Instructions whose results depend on the moment or the core.

check_across_cores() {
    use_first_core
    record -- "$PROGRAMS/$1"
    expect_passed
    use_last_core
    replay_and_compare
}

test_values() { check_across_cores cpu_values; }
test_xsave() { check_across_cores xsave; }
