# shellcheck shell=bash
# The address space, and the files mapped into it.

test_mapped_write() { check_program mapped_write; }
test_ftruncate() { check_program ftruncate; }
test_mremap() { check_program mremap; }
test_brk() { check_program brk; }
test_madvise() { check_program madvise; }
test_stack_growth() { check_program stack_growth; }
test_dlopen() { check_program dlopen; }
test_write_only() { check_program write_only; }
