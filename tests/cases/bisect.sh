# shellcheck shell=bash
# bisect. Each case has its own seed, since equal seeds give equal process ids.
. "$ROOT/tests/builds.sh"

# expect_bisect STATUS FILTER ARGUMENT...
expect_bisect() {
    TIME_LIMIT=$((TIME_LIMIT * 3)) reprise bisect "$TRACE" --json "${@:3}"
    expect_status last "$1"
    expect_json "$2"
}

test_builds_with_a_patched_module() {
    patched_jdk old synchronized
    patched_jdk racy ''
    patched_jdk moved '' 'code += message.length();'
    mkdir -p broken/bin
    printf '#!/bin/sh\nexit 1\n' >broken/bin/java
    chmod +x broken/bin/java
    hunt_trace --seed 40000 -- "$PWD/racy/bin/java" -cp "$CLASSES" FirstError
    expect_bisect 0 '.boundary == "racy" and .result == "broke" and .candidates == ["racy"] and
        (.builds | map(.result)) == ["does not start", "passes", "fails", "fails"]' broken old racy moved

    # These are answered from what was kept.
    expect_bisect 0 '.boundary == "old" and .result == "fixed"' moved racy old
    [[ $(grep -c 'from an earlier search' last.err) == 3 ]] || fail "a build was searched again"
    expect_bisect 0 '.candidates == ["broken", "old"]' racy broken old
    expect_bisect 1 '.boundary == null and .result == "both fail"' racy old moved
    expect_bisect 1 '.result == "neither fails"' old racy old
    expect_bisect 125 '.result == "cannot tell"' old broken
    reprise bisect "$TRACE" racy old
    expect_match last.out '^old +passes +0/[0-9]+ +9[5-9]\.[0-9]%$'
    expect_match last.out '^The build that fixed it is old\.$'

    cp moved/patch/java/util/logging/*.class old/patch/java/util/logging
    expect_bisect 1 '.result == "both fail"' racy old
}

test_options() {
    JAVA_TOOL_OPTIONS='-Dc=1 -Dd=1' record --clock virtual -- java -Da=1 '-Db=x y' -cp "$CLASSES" Picky b c
    expect_bisect 0 '.smallest == ["-Db=x y", "-Dc=1"] and .items == 4' --options
}

record_reader() {
    seq -f 'method %g' 16 >limits
    # shellcheck disable=SC2016
    record --clock virtual -- sh -c 'n=0; while read -r line; do
        case $line in *" 3" | *" 11") n=$((n + 1)) ;; esac; done <limits; [ $n -lt 2 ]'
    expect_status record 1
}

test_lines() {
    record_reader
    cp limits before
    reprise bisect "$TRACE" --lines limits
    expect_status last 0
    expect_lines last.out 'method 3' 'method 11'
    expect_same limits before
    reprise bisect "$TRACE" --lines before
    expect_refusal 125 'did not read before'
}

test_interrupted_search_resumes() {
    local searcher status=0
    record_reader
    env --default-signal "$REPRISE" bisect "$TRACE" --lines limits 2>first.err &
    searcher=$!
    wait_until grep -q 'with 0 of' first.err
    kill -INT "$searcher"
    wait "$searcher" || status=$?
    ((status == 125)) || fail "exit status $status after an interruption"
    reprise bisect "$TRACE" --lines limits
    expect_lines last.out 'method 3' 'method 11'
    expect_match last.err 'with 0 of the 16: no.*from an earlier search'
}

test_usage() {
    record -- false
    reprise bisect "$TRACE" one
    expect_refusal 125 'at least two builds'
    reprise bisect "$TRACE" one two
    expect_refusal 125 'no JDK to replace'
    reprise bisect "$TRACE" --options
    expect_refusal 125 'no JVM options'
}
