# shellcheck shell=bash
# What only some of the ISAs have.

test_reservations() { check_program reservations; }
