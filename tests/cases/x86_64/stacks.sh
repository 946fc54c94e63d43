# shellcheck shell=bash
# Stacks through generated code that is not HotSpot's.
# shellcheck source=tests/show.sh
. "$ROOT/tests/show.sh"

test_perf_map() {
    record -- "$PROGRAMS/perf_map"
    rm "$(<record.out)"
    expect_shown '.verdict.fault.stack | .[0].offset == 1 and
        (names | .[:2] == ["New.method(I)V warm", "main"])'
}
