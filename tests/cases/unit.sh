# shellcheck shell=bash
# The cmocka programs of tests/unit.

test_arch() { "$BUILD/tests/unit/arch"; }
test_narrow() { "$BUILD/tests/unit/narrow"; }
test_regions() { "$BUILD/tests/unit/regions"; }
test_schedule() { "$BUILD/tests/unit/schedule"; }
test_scheduler() { "$BUILD/tests/unit/scheduler"; }
test_skim() { "$BUILD/tests/unit/skim"; }
test_text() { "$BUILD/tests/unit/text"; }
test_trace() { "$BUILD/tests/unit/trace"; }
test_verdict() { "$BUILD/tests/unit/verdict"; }
