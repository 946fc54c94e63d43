# shellcheck shell=bash
# rerun. Each case has its own seed, since equal seeds give equal process ids.
. "$ROOT/tests/builds.sh"

# expect_answer STATUS FILTER [ARGUMENT...]
expect_answer() {
    reprise rerun "$TRACE" --json "${@:3}"
    expect_status last "$1"
    expect_json "$2"
}

rebuild() {
    counter_source "$1"
    build_counter
}

shrink_in_place() {
    reprise shrink "$TRACE" -o "$TRACE"
    expect_status last 0
}

test_library_rebuilt_in_place() {
    hunt_counter 30000
    expect_answer 1 '.answer == "yes" and .runs == 1 and .changed_inputs == []'
    rebuild "noise++; noise++; $RACY"
    expect_answer 1 '.answer == "yes" and (.changed_inputs | map(sub(".*/"; ""))) == ["libcounter.so"]'
    expect_match last.err 'libcounter.so has changed since the recording'
    rebuild "$ATOMIC"
    expect_answer 0 '.answer == "no" and .failures == 0 and .confidence >= 0.95 and .runs >= 3 / .rate'
}

test_bug_that_moved_to_another_function_is_found_widely() {
    hunt_counter 31000
    shrink_in_place
    rebuild "void add(void); add(); } __attribute__((noipa)) void add(void) { $RACY"
    expect_answer 1 '.decided_by == "wide"'
}

test_different_failure_is_not_counted() {
    hunt_counter 32000
    shrink_in_place
    rebuild 'abort();'
    expect_answer 125 '.answer == "cannot tell" and .failures == 0 and .different[0].kind == "crash"'
    rebuild "static int in; if (__atomic_fetch_add(&in, 1, 5) && !total) abort(); $ATOMIC"
    reprise rerun "$TRACE" --json
    expect_json '.answer != "yes" and .failures == 0 and .different[0].kind == "crash"'
}

test_no_rate_means_no_verdict() {
    touch present
    record -- test ! -e present
    expect_answer 1 '.runs == 1'
    rm present "$TRACE.rerun"
    expect_answer 125 '.answer == "cannot tell" and .failures == 0' --time 3s
}

test_time_runs_out() {
    hunt_counter 33000
    shrink_in_place
    rebuild "$ATOMIC"
    expect_answer 125 '.reason | test("time ran out")' --time 1ms
}

test_environment_directory_cpus_and_clock_are_the_recorded_ones() {
    mkdir here
    echo data >here/input
    # shellcheck disable=SC2016
    (cd here && MARK='a b' record --cpus 7 -- \
        sh -c '[ "$MARK $1 $(nproc) $(cat input)" != "a b c d 7 data" ] || [ "$(date +%s)" -lt "$2" ]' sh 'c d' "$(date +%s)")
    expect_answer 1 '.runs == 1 and .missing_inputs == []'
    rm here/input
    expect_answer 0 '.missing_inputs | map(sub(".*/"; "")) == ["input"]' --time 20s
    expect_match last.err 'here/input is missing'
}

test_git_bisect_run() {
    local number culprit
    hunt_counter 34000
    git init -q
    for number in 1 2 3 4 5 6 7 8; do
        counter_source "noise += $number; $( ((number < 6)) && echo "$ATOMIC" || echo "$RACY")"
        git add counter.c
        git -c user.name=test -c user.email=test commit -qm "change $number"
        ((number != 6)) || culprit=$(git rev-parse HEAD)
    done
    shrink_in_place
    git bisect start HEAD HEAD~7
    # shellcheck disable=SC2016
    capture bisect git bisect run sh -c 'cc -O1 -fPIC -shared -o libcounter.so counter.c && "$0" rerun "$1"' "$REPRISE" "$TRACE"
    expect_match bisect.out "^$culprit is the first bad commit"
}

# expect_jdk_replaced COMMAND...: it starts the JDK `old`, on which Picky fails.
expect_jdk_replaced() {
    record --clock virtual -- "$@"
    expect_status record 1
    echo '{}' >"$TRACE.rerun"
    reprise rerun "$TRACE" --jdk new --json --time 100s
    expect_status last 1
    [[ -e new/ran ]] || fail "the new JDK did not run: $*"
    rm new/ran
}

test_java_is_replaced_wherever_it_is_started() {
    copied_jdk old
    touch old/flaw
    mkdir -p new/bin
    printf '#!/bin/sh\n[ "$1" = -version ] || touch "%s/new/ran"\n"%s/old/bin/java" "$@"\n' "$PWD" "$PWD" >new/bin/java
    printf '#!/bin/sh\ncd /\n"%s/old/bin/java" -cp "%s" Picky flaw\n' "$PWD" "$CLASSES" >script
    chmod +x new/bin/java script
    # shellcheck disable=SC2016
    TEST_JDK_HOME=$PWD/old expect_jdk_replaced sh -c '"$TEST_JDK_HOME/bin/java" -cp "$0" Picky flaw' "$CLASSES"
    expect_jdk_replaced sh -c './script; exit $?'
}

test_recorded_jdk_has_gone() {
    copied_jdk old
    copied_jdk new
    touch old/flaw
    # shellcheck disable=SC2016
    JAVA_HOME=$PWD/old hunt_trace --seed 35000 -- sh -c 'exec "$JAVA_HOME/bin/java" -cp "$0" Picky flaw' "$CLASSES"
    mv old moved
    expect_answer 1 '.missing_inputs == []' --jdk moved
    expect_answer 0 '.failures == 0' --jdk new
    reprise rerun "$TRACE" --jdk old
    expect_refusal 125 'old does not start'
}

test_hunts_rate_serves_once_the_failing_build_has_gone() {
    hunt_counter 36000
    rebuild "$ATOMIC"
    expect_answer 0 '.decided_by == "wide" and .runs >= 3 / .rate'
}
