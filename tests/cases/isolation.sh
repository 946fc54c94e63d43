# shellcheck shell=bash
# A trace needs nothing but itself, and its replay leaves the world alone.

list_files() {
    find . -printf '%p %y %m %s %T@ %C@\n' | sort
    find . -type f -exec cksum {} + | sort
}

lay_out_files() {
    mkdir world
    echo old | tee world/appended world/mapped >world/deleted
}

test_everything_deleted() {
    jlink --add-modules java.base --output jdk
    cp -r "$CLASSES" classes
    lay_out_files
    echo 'the only copy' >world/input
    use_first_core
    LAUNCHER+=(env -C world)
    record -- "$PWD/jdk/bin/java" -cp "$PWD/classes" Copy
    expect_passed
    expect_match record.out '^the only copy$'
    expect_lines world/made/copy 'the only copy'
    expect_lines world/appended old 'the only copy'
    expect_lines world/mapped Nld
    expect_absent world/deleted

    # The files that the program changed are put back, so that changing them again would show.
    rm -r jdk classes world
    lay_out_files
    (cd world && list_files) >before
    cksum "$TRACE" >>before
    use_last_core
    LAUNCHER+=(env -C world)
    replay_and_compare
    (cd world && list_files) >after
    cksum "$TRACE" >>after
    expect_same before after
}

test_program_replaced() {
    cp "$PROGRAMS/random" program
    record -- ./program
    expect_passed
    cat "$PROGRAMS/brk" >program
    replay_and_compare
}

test_other_directory_and_environment() {
    WORD=recorded record -- sh -c 'printenv WORD; pwd -P'
    expect_lines record.out recorded "$(pwd -P)"
    mkdir elsewhere
    mv "$TRACE" elsewhere/moved.trace
    TRACE=moved.trace
    LAUNCHER=(env -i -C elsewhere WORD=replayed)
    replay_and_compare
}

test_replays_repeat() {
    check_program race
    for _ in 1 2 3; do
        replay_and_compare
    done
}

test_ordinary_user() {
    cp "$WORKLOADS"/Racy*.class .
    chmod a+r ./*.class
    use_ordinary_user
    round_trip 0 -- java -cp . Racy 500000
    expect_match record.out '^deposits 2000000, '
    [[ $(stat -c %u "$TRACE") != 0 ]] || fail "root made the trace"
}
