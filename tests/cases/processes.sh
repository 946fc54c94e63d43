# shellcheck shell=bash
# Starting, replacing and waiting for processes.

test_fork() { check_program fork; }
test_vfork() { check_program vfork; }
test_posix_spawn() { check_program posix_spawn; }
test_exec_threads() { check_program exec_threads; }
test_wait() { check_program wait; }
test_limits() { check_program limits; }
test_orphaned_group() { check_program orphaned_group; }
test_image() { check_program image; }
test_image_no_pie() { check_program image_no_pie; }
test_image_static() { check_program image_static; }

test_script() {
    # shellcheck disable=SC2016
    printf '%s\n' '#!/bin/sh -e' 'echo "$0" "$@"' 'false' 'echo "-e was lost"' >inner
    printf '%s\n' '#!./inner one argument' >outer
    chmod +x inner outer
    record -- ./outer last
    expect_status record 1
    expect_lines record.out './inner one argument ./outer last'
    rm inner outer
    replay_and_compare
}

test_pipeline() {
    round_trip 0 -- sh -c 'seq 20000 | sort -rn | head -n 2 | tr 0 x'
    expect_lines record.out 2xxxx 19999
}

# The grandchild writes only once its parent is gone; the first process waits for it on the pipe.
test_orphan() {
    mkfifo gate
    round_trip 0 -- sh -c '{ sh -c "(cat gate; echo orphan) &"; echo open >gate; } | cat'
    expect_lines record.out open orphan
}
