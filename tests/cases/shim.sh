# shellcheck shell=bash
# A JDK home whose java records.

# make_shim [OPTION...]: of a JDK whose java is a shell, under names that need quoting.
make_shim() {
    mkdir -p "it's a jdk"/{bin,lib,jre/bin}
    ln -s /bin/sh "it's a jdk/bin/java"
    ln -s /bin/sh "it's a jdk/jre/bin/java"
    echo JAVA_VERSION=0 >"it's a jdk/release"
    reprise shim "it's a jdk" -o 'the $shim' -- "$@"
    expect_status last 0
    SHIM=$PWD/'the $shim'
}

# expect_traces DIRECTORY COUNT: sets TRACE to one of them.
expect_traces() {
    [[ $(find "$1" -name '*.trace' | wc -l) == "$2" ]] || fail "not $2 traces in $1"
    TRACE=$(find "$1" -name '*.trace' -print -quit)
}

test_records_a_real_jdk() {
    reprise shim "$(dirname "$(dirname "$(realpath "$(command -v javac)")")")" -o home
    capture record home/bin/java -version
    capture native java -version
    expect_same native.err record.err
    expect_traces home/traces 1
    replay_and_compare
    home/bin/javac -version
}

test_passes_arguments_and_status() {
    make_shim --cpus 7
    capture record "$SHIM/jre/bin/java" -c 'nproc; printf "[%s]" "$@"; echo; exit 3' - 'a b' '' '"*'
    expect_status record 3
    expect_lines record.out 7 '[a b][]["*]'
    expect_traces "$SHIM/traces" 1
    expect_lines record.err "reprise: the trace is $TRACE"
    expect_same "it's a jdk/release" "$SHIM/release"
}

test_nested_java_is_recorded_once() {
    make_shim
    mkdir elsewhere
    REPRISE_TRACE_DIR=elsewhere capture record "$SHIM/bin/java" -c 'env -i "$0" -c "echo inner"' \
        "$SHIM/bin/java"
    expect_lines record.out inner
    expect_traces "$SHIM/traces" 0
    expect_traces elsewhere 1
    replay_and_compare
}

test_keeps_only_failing_traces() {
    make_shim --only-failing
    capture record "$SHIM/bin/java" -c true
    expect_status record 0
    expect_traces "$SHIM/traces" 0
    capture record "$SHIM/bin/java" -c 'kill -SEGV $$'
    expect_status record 139
    expect_traces "$SHIM/traces" 1
}

test_refusals() {
    make_shim
    reprise shim "it's a jdk" -o "$SHIM"
    expect_refusal 125 'File exists'
    reprise shim . -o other
    expect_refusal 125 'not a JDK home'
    reprise shim "it's a jdk" -o other -- --polcy fair
    expect_refusal 125 'no option --polcy'
    reprise shim "it's a jdk" -o other -- -o same.trace
    expect_refusal 125 REPRISE_TRACE_DIR
    expect_absent other
    echo precious >run.trace
    record --only-failing -- true
    expect_status record 125
    expect_lines run.trace precious
}
