# shellcheck shell=bash
# Code that changes after it has been translated.

test_regions() { check_program code_regions; }
test_mprotect() { check_program code_mprotect; }
test_remap() { check_program code_remap; }
test_file() { check_program code_file; }
test_double_map() { check_program code_double_map; }
test_read() { check_program code_read; }
test_stores() { check_program code_stores; }
test_fork() { check_program code_fork; }
test_next_instruction() { check_program code_next_instruction; }
test_straddle() { check_program code_straddle; }
test_flood() { check_program code_flood; }
test_random() { check_program code_random; }
test_random_stopping_anywhere() { check_program code_random --policy random --seed 1; }
