# shellcheck shell=bash
# Code that changes after it has been translated.

test_regions() { check_program code_regions; }
test_mprotect() { check_program code_mprotect; }
test_remap() { check_program code_remap; }
test_file() { check_program code_file; }
test_double_map() { check_program code_double_map; }
test_read() { check_program code_read; }
test_fork() { check_program code_fork; }
