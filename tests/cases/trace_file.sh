# shellcheck shell=bash
# Where a trace goes, and what Reprise says about one that it cannot write or read.

# A trace opens with the 8 bytes "REPRISE\n" and a little-endian 32-bit format version.
VERSION_OFFSET=8

record_something() {
    record -- echo something
    expect_status record 0
    SIZE=$(stat -c %s "$TRACE")
}

# flip_bits FILE OFFSET MASK
flip_bits() {
    local byte
    byte=$(od -An -tu1 -j "$2" -N 1 "$1")
    printf '%b' "\\x$(printf %02x $((byte ^ $3)))" |
        dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# expect_unreadable FILE REGEX
expect_unreadable() {
    local command
    for command in replay show; do
        reprise "$command" "$1"
        expect_refusal 125 "$2"
    done
}

test_header() {
    record_something
    cmp -n 12 "$TRACE" <(printf 'REPRISE\n\2\0\0\0')
}

test_mode() {
    umask 0
    record_something
    [[ $(stat -c %a "$TRACE") == 600 ]] || fail "mode $(stat -c %a "$TRACE")"
}

test_named_trace_is_replaced() {
    head -c 20000000 /dev/zero >"$TRACE"
    chmod 644 "$TRACE"
    round_trip 0 -- echo new
    expect_lines replay.out new
    [[ $(stat -c %a "$TRACE") == 600 ]] || fail "mode $(stat -c %a "$TRACE")"
}

# Everything that a name might be made from is the same each time.
test_unnamed_traces_are_kept() {
    local run traces
    for run in 1 2 3; do
        reprise record --seed 1 --clock virtual -- cat <<<"run $run"
        expect_status last 0
        [[ $(wc -l <last.err) == 1 ]] || fail "expected one line that names the trace"
        expect_match last.err '^reprise: .*\.trace'
        traces[run]=$(grep -Eo '[^ /]+\.trace' last.err | sed -n 1p)
    done
    for run in 1 2 3; do
        reprise replay "${traces[run]}"
        expect_lines last.out "run $run"
    done
}

test_trace_directory() {
    mkdir traces
    REPRISE_TRACE_DIR=$PWD/traces reprise record -- echo kept
    expect_status last 0
    expect_absent ./*.trace
    reprise replay traces/*.trace
    expect_status last 0
    expect_lines last.out kept
}

test_unwritable_path() {
    reprise record -o missing/run.trace -- touch ran
    expect_refusal 125 'missing/run.trace.*No such file'
    expect_absent ran
}

# Not as root, who could change or replace the device.
test_full_disk() {
    use_ordinary_user
    reprise record -o /dev/full -- echo something
    expect_refusal 125 'No space left on device'
}

test_missing() {
    expect_unreadable absent.trace 'absent.trace.*No such file'
}

test_foreign() {
    expect_unreadable "$PROGRAMS/image" 'not a Reprise trace'
    : >empty
    expect_unreadable empty 'not a Reprise trace'
}

test_newer() {
    record_something
    flip_bits "$TRACE" "$VERSION_OFFSET" 0x40
    expect_unreadable "$TRACE" newer
}

test_damaged() {
    local offset
    record_something
    for offset in $((SIZE / 4)) $((SIZE / 2)) $((SIZE * 3 / 4)); do
        cp "$TRACE" copy.trace
        flip_bits copy.trace "$offset" 0x10
        reprise replay copy.trace
        expect_refusal 125 damaged
    done
}

test_truncated() {
    local size
    record_something
    for size in 20 $((SIZE / 2)) $((SIZE - 1)); do
        head -c "$size" "$TRACE" >copy.trace
        reprise replay copy.trace
        expect_refusal 125 'last whole frame|truncated'
    done
}
