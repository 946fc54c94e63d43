# shellcheck shell=bash
# Changes to code that take x86-64's own instructions.

test_stores() { check_program code_stores; }
test_next_instruction() { check_program code_next_instruction; }
test_straddle() { check_program code_straddle; }
test_flood() { check_program code_flood; }
test_random() { check_program code_random; }
test_random_stopping_anywhere() { check_program code_random --policy random --seed 1; }
