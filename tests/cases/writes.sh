# shellcheck shell=bash
# `writes`.
. "$ROOT/tests/debug.sh"

test_by_the_program() {
    record_debuggee
    list_writes "$(address_of total)" \
        'select(.thread_name == "debuggee" and (.place | startswith("add+"))) |
        "\(.width) \(.old[-2:]) \(.new[-2:])"'
    expect_lines listed '8 00 01' '8 01 03' '8 03 06' '8 06 0a' '8 0a 0a'
    reprise writes "$TRACE" "$(address_of total)"
    expect_match last.out \
        '^event [0-9]+: 0x\w+  0x0+6 -> 0x0+a  width 8  by [0-9]+ debuggee at 0x\w+ add\+'
}

test_by_the_kernel() {
    record_debuggee
    list_writes "$(address_of received)" '"\(.kernel) \(.size) \(.old) \(.new)"'
    expect_lines listed 'write 3 000000 616263'
    list_writes "$(address_of stamp):16" .kernel
    expect_lines listed write
}

test_through_other_views() {
    record_debuggee
    list_writes "$(address_of shared):4" \
        '"\(.kernel // .place | sub("[+ .].*"; "")) \(.old) \(.new)"'
    tail -n 3 listed >latest
    expect_lines latest 'map null 0x00000000' 'in_child 0x00000000 0x0000c41d' \
        'main 0x0000c41d 0x0000c41e'
}

test_chosen_event_and_process() {
    record_debuggee
    list_writes "$(address_of total)" .event --at 30
    expect_empty listed
    reprise show "$TRACE" --json
    list_writes "$(address_of total)" .new --process "$(jq '.processes[1].id' last.out)"
    expect_lines listed 0x00000000000003e8
}

test_bad_usage() {
    record_debuggee
    reprise writes "$TRACE"
    expect_refusal 125 'takes a TRACE and an ADDRESS'
    for address in total '' 0x 0x10, ' 10' 0x10000000000000000; do
        reprise writes "$TRACE" "$address"
        expect_refusal 125 'is not an address'
    done
    for size in '' 0 65537 x; do
        reprise writes "$TRACE" "0x1000:$size"
        expect_refusal 125 'SIZE takes a whole number'
    done
    reprise writes "$TRACE" 0xfffffffffffffffc
    expect_refusal 125 'no program can have memory there'
    reprise writes "$TRACE" 0x1000 --json
    expect_refusal 125 'has no memory at 0x1000'
    expect_empty last.out
}
