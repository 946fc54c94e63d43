# shellcheck shell=bash disable=SC2016
# SIGKILL of the recorder leaves no process, and a trace that replays up to its last whole frame.

descendants() {
    local child
    for child in $(pgrep -P "$1" || true); do
        echo "$child"
        descendants "$child"
    done
}

# A zombie counts as gone: in a container, nothing may be there to reap it.
all_gone() {
    ! ps -o state= -p "$*" | grep -qv Z
}

trace_so_far_prints() {
    cp "$TRACE" copy.trace
    reprise replay copy.trace
    grep -q "$1" last.out
}

# check_killed REGEX COMMAND...: kills the recorder once the line REGEX has reached the trace.
check_killed() {
    local processes
    start_recording -- "${@:2}"
    wait_for_output "$1"
    wait_until trace_so_far_prints "$1"
    mapfile -t processes < <(descendants "$RECORDER")
    ((${#processes[@]} > 0)) || fail "the recorder has no children"
    kill -KILL "$RECORDER"
    finish_recording
    expect_status record 137
    wait_until all_gone "${processes[@]}"

    reprise replay "$TRACE"
    expect_refusal 125 'ends.*last whole frame'
    expect_match last.out "$1"
    head -c "$(stat -c %s last.out)" record.out >beginning
    expect_same beginning last.out

    reprise show "$TRACE" --json
    jq -e '.complete == false and .events > 0' last.out
}

test_jvm() { check_killed '^beat 5 ' java -XX:-UsePerfData -cp "$CLASSES" Heartbeat; }
test_idle_tree() { check_killed '^ready$' sh -c 'sleep 100000 & "$0"; :' "$PROGRAMS/await_signal"; }
test_spinning() { check_killed '^ready$' "$PROGRAMS/await_signal" spin; }
