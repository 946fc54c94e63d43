# shellcheck shell=bash disable=SC2016,SC2034
# `record` is a transparent prefix: streams, arguments, a terminal, signals and the exit status.

test_streams() {
    round_trip 0 -- sh -c 'echo out; echo err >&2; echo moved 3>&2 >&3; echo neither >file'
    expect_lines record.out out
    expect_lines record.err err moved
}

test_stdin_from_a_file() {
    head -c 300000 /dev/urandom >input
    round_trip 0 -- cat <input
    expect_same input record.out
}

test_stdin_from_a_pipe() {
    round_trip 0 -- wc -l < <(seq 100000)
    expect_lines record.out 100000
}

test_arguments() {
    round_trip 0 -- printf '[%s]\n' 'a b' '' '"c"' -o --
    expect_lines record.out '[a b]' '[]' '["c"]' '[-o]' '[--]'
}

test_environment() {
    LAUNCHER=(env -i 'A=b c' EMPTY=)
    round_trip 0 -- /usr/bin/env
    expect_lines record.out 'A=b c' EMPTY=
}

test_descriptors() {
    capture native ls /proc/self/fd 7>extra
    round_trip 0 -- ls /proc/self/fd 7>extra
    expect_same native.out record.out
}

test_exit_status() {
    local status
    for status in 0 1 42 255; do
        round_trip "$status" -- sh -c "exit $status"
        expect_empty record.err
    done
}

test_death_by_signal() {
    round_trip 139 -- sh -c 'kill -SEGV $$'
    round_trip 137 -- sh -c 'kill -KILL $$'
}

# check_signal NAME [spin]
check_signal() {
    start_recording -- "$PROGRAMS/await_signal" "${@:2}"
    wait_for_output '^ready$'
    kill -s "$1" "$RECORDER"
    finish_recording
    expect_status record 3
    expect_lines record.out ready "signal $(kill -l "$1")"
    replay_and_compare
}

test_signals_to_a_blocked_program() {
    local name
    for name in HUP INT QUIT ABRT USR1 TERM XCPU; do
        check_signal "$name"
    done
}

test_signal_to_a_spinning_program() { check_signal TERM spin; }

test_fatal_signal() {
    start_recording -- sh -c 'echo ready; exec sleep 100000'
    wait_for_output '^ready$'
    kill -TERM "$RECORDER"
    finish_recording
    expect_status record 143
    replay_and_compare
}

# Whoever started Reprise must see the stop, or nobody would continue the command.
test_command_stops_itself() {
    start_recording -- sh -c 'kill -STOP $$; echo continued'
    wait_until grep -q '^State:.T' "/proc/$RECORDER/status"
    kill -CONT "$RECORDER"
    finish_recording
    expect_lines record.out continued
    replay_and_compare
}

# record_on_terminal COMMAND...: what is typed comes from stdin; the screen goes to record.out.
record_on_terminal() {
    local command
    printf -v command '%q ' "$REPRISE" record -o "$TRACE" -- "$@"
    SHELL=$BASH capture record env --default-signal script -qec "exec $command" /dev/null
}

test_terminal() {
    local script='test -t 0 && test -t 1 && read -r word && echo "got $word"; exit 6'
    record_on_terminal sh -c "$script" <<<typed
    expect_status record 6
    expect_match record.out $'^got typed\r$'
    replay
    expect_status replay 6
    expect_lines replay.out 'got typed'
}

test_terminal_interrupt() {
    : >record.out
    record_on_terminal "$PROGRAMS/await_signal" < <(
        wait_for_output '^ready'
        printf '\003'
        wait_until test -e record.status
    )
    expect_status record 3
    expect_match record.out 'signal 2'
    replay
    expect_status replay 3
    expect_lines replay.out ready 'signal 2'
}
