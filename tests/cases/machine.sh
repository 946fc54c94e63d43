# shellcheck shell=bash
# The machine as the program sees it: ids, processors, randomness, system calls.

test_random() { check_program random; }

test_virtual_ids() {
    local largest_real=4194304 # PID_MAX_LIMIT
    check_program proc_ids
    (($(sed -n 's/^pid //p' record.out) > largest_real)) || fail "the id could be a real one"
}

test_cpus_option() {
    local cpus
    for cpus in 1 7 70; do
        check_program cpu_count --cpus "$cpus"
        expect_match record.out "^$cpus processors$"
    done
}

test_at_least_four_cpus_by_default() {
    use_first_core
    check_program cpu_count
    expect_match record.out '^([4-9]|[1-9][0-9]+) processors$'
}

test_virtual_clock_steadies_disk_statistics() {
    local disks=(/sys/block/*/stat)
    [[ -r ${disks[0]} ]] || return 0
    round_trip 0 --clock virtual -- cat "${disks[0]}"
    expect_match record.out '^100000 0 800000 '
}

test_unknown_syscall() {
    record -- "$PROGRAMS/unknown_syscall"
    expect_status record 0
    expect_match record.out '^passed: '
    expect_match record.err '^reprise: .*\b999\b'
    replay
    expect_status replay 0
    expect_same record.out replay.out
}
