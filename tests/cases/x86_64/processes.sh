# shellcheck shell=bash
# Not every ISA's C library can make such a program.

test_image_static_pie() { check_program image_static_pie; }
