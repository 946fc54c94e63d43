# shellcheck shell=bash
# What OpenJ9 does and HotSpot does not, each in a small C program.

test_core_fork() { check_program core_fork; }
test_javacore() { check_program javacore; }
test_sampler() { check_program sampler; }

test_semop_while_idle_time_is_skipped() { check_program semop_idle --clock virtual; }

test_semop_on_the_real_clock() {
    round_trip 0 -- "$PROGRAMS/semop_idle" 1
    expect_passed
}

test_crash_report() {
    record -- "$PROGRAMS/crash_report"
    expect_status record 255
    expect_lines record.err 'Unhandled exception: signal 11 at 0x10'
    rm crash.dump
    replay_and_compare
    expect_absent crash.dump
}

# Where the system sends cores to a program or another directory, only the status can be seen.
test_core_holds_the_programs_registers() {
    ulimit -S -c hard
    round_trip 139 -- "$PROGRAMS/core_threads"
    [[ $(</proc/sys/kernel/core_pattern) == core && $(ulimit -c) != 0 ]] || return 0
    gdb -nx -batch -ex 'thread apply all backtrace 1' "$PROGRAMS/core_threads" core* >stacks 2>&1
    expect_match stacks '^#0 .*crash_here'
    expect_match stacks '^#0 .*spin_here'
}

# The second recording starts from what the first left; its replay, from a file that is gone.
test_shared_cache() {
    check_program shared_cache
    expect_match record.out '^cache began at 0$'
    record -- "$PROGRAMS/shared_cache"
    expect_passed
    expect_match record.out '^cache began at 100$'
    rm cache
    replay_and_compare
    expect_absent cache
}
