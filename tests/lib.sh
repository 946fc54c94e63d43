# shellcheck shell=bash disable=SC2034
# What the cases share. A case runs in an empty directory, and fails at its first failing command.
# A command's results are kept there as NAME.out, NAME.err and NAME.status, where NAME is `record`
# for a recording, `replay` for a replay and `last` for any other use of Reprise.
set -Eeuo pipefail
trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: failed: $BASH_COMMAND" >&2' ERR
trap end_background EXIT

PROGRAMS=$BUILD/tests/programs
CLASSES=$BUILD/tests/classes
WORKLOADS=$BUILD/workloads
TRACE=$PWD/run.trace
TIME_LIMIT=${TIME_LIMIT:-120}
LAUNCHER=() # Words to put before the Reprise binary, such as `taskset -c 0`.

export LC_ALL=C REPRISE_CACHE_DIR=$BUILD/tests/store
unset CLASSPATH JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS _JAVA_OPTIONS REPRISE_TRACE_DIR
ulimit -S -c 0

# --- Assertions

fail() {
    local file
    echo "$*"
    for file in {record,replay,last}.{out,err}; do
        if [[ -s $file ]]; then
            echo "[end of $file]"
            tail -n 15 "$file" | cut -c 1-200
        fi
    done
    exit 1
} >&2

# expect_status NAME STATUS
expect_status() {
    [[ $(<"$1.status") == "$2" ]] || fail "$1: exit status $(<"$1.status"), expected $2"
}

# expect_match FILE REGEX
expect_match() {
    grep -Eq -- "$2" "$1" || fail "$1: no line matches: $2"
}

# expect_lines FILE LINE...: the file holds exactly these lines.
expect_lines() {
    printf '%s\n' "${@:2}" | diff -u - "$1" || fail "$1: not the expected lines"
}

expect_empty() {
    [[ -f $1 && ! -s $1 ]] || fail "$1: expected to be empty"
}

expect_absent() {
    [[ ! -e $1 ]] || fail "$1: expected not to exist"
}

expect_same() {
    cmp -s "$1" "$2" || fail "$1 and $2 differ:"$'\n'"$(diff -a "$1" "$2" | head -n 20)"
}

# expect_refusal STATUS REGEX: the last `reprise` ended with STATUS and a message of its own.
expect_refusal() {
    expect_status last "$1"
    expect_match last.err "^reprise: .*($2)"
}

# wait_until COMMAND...
wait_until() {
    local deadline=$((SECONDS + TIME_LIMIT))
    until "$@"; do
        ((SECONDS < deadline)) || fail "never came true: $*"
        sleep 0.05
    done
}

# --- Running Reprise

# capture NAME COMMAND...
capture() {
    local name=$1 status=0
    shift
    timeout -s KILL "$TIME_LIMIT" "$@" >"$name.out" 2>"$name.err" || status=$?
    echo "$status" >"$name.status"
}

# reprise ARGUMENT...
reprise() {
    capture last "${LAUNCHER[@]}" "$REPRISE" "$@"
}

# record [OPTION...] -- COMMAND...
record() {
    capture record "${LAUNCHER[@]}" "$REPRISE" record -o "$TRACE" "$@"
}

# Replay gets no input: whatever the program read must come from the trace.
replay() {
    capture replay "${LAUNCHER[@]}" "$REPRISE" replay "$TRACE" </dev/null
}

replay_and_compare() {
    replay
    expect_same record.err replay.err
    expect_same record.out replay.out
    expect_status replay "$(<record.status)"
}

# round_trip STATUS [OPTION...] -- COMMAND...: record, replay, compare. The caller goes on to check
# that record.out is what the program should print.
round_trip() {
    record "${@:2}"
    expect_status record "$1"
    replay_and_compare
}

# The recording was of a self-checking program that reached its end without complaint.
expect_passed() {
    expect_status record 0
    [[ $(tail -n 1 record.out) == 'passed: '* ]] || fail "the program did not reach its end"
    expect_empty record.err
}

# check_program NAME [OPTION...]: a round trip of one of tests/programs.
check_program() {
    record "${@:2}" -- "$PROGRAMS/$1"
    expect_passed
    replay_and_compare
}

# check_java [JVM_OPTION...] CLASS [ARGUMENT...]: a round trip of one of tests/java.
check_java() {
    record -- java -cp "$CLASSES" "$@"
    expect_passed
    replay_and_compare
}

# expect_samples KIND
expect_samples() {
    reprise show "$TRACE" --events --json
    jq -e --arg kind "$1" 'any(.records[]; .record == "sample" and .meaning == $kind)' \
        last.out >/dev/null || fail "no sampler interrupt of this kind: $1"
}

# --- Where and as whom

allowed_cores() {
    taskset -cp $$ | sed 's/.*: //' | grep -Eo '[0-9]+'
}

use_first_core() {
    LAUNCHER=(taskset -c "$(allowed_cores | sed -n 1p)")
}

use_last_core() {
    LAUNCHER=(taskset -c "$(allowed_cores | tail -n 1)")
}

# The build directory may be closed to other users, so the binary is copied here.
use_ordinary_user() {
    cp "$REPRISE" reprise
    REPRISE=$PWD/reprise
    if ((EUID == 0)); then
        chmod 777 . reprise
        LAUNCHER=(setpriv --reuid 65534 --regid 65534 --clear-groups)
    fi
}

# --- A recording in the background

# start_recording [OPTION...] -- COMMAND...: sets RECORDER to the id of the Reprise process.
# A shell starts background jobs with SIGINT and SIGQUIT ignored, which `env` undoes.
start_recording() {
    rm -f recorder.pid record.status
    : >record.out
    # shellcheck disable=SC2016
    capture record env --default-signal sh -c 'echo $$ >recorder.pid; exec "$@"' sh \
        "$REPRISE" record -o "$TRACE" "$@" <&0 &
    RECORDING_JOB=$!
    wait_until test -s recorder.pid
    RECORDER=$(<recorder.pid)
}

printed_or_ended() {
    grep -Eq -- "$1" record.out || [[ -e record.status ]]
}

# wait_for_output REGEX
wait_for_output() {
    wait_until printed_or_ended "$1"
    expect_match record.out "$1"
}

finish_recording() {
    wait "$RECORDING_JOB"
    RECORDER=
}

end_background() {
    if [[ -n ${RECORDER:-} && ! -e record.status ]]; then
        kill -KILL "$RECORDER"
    fi
}
