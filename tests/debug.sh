# shellcheck shell=bash
# What the cases of debug, writes and core share.

record_debuggee() {
    record --clock virtual --seed 1 -- "$PROGRAMS/debuggee"
    expect_passed
}

# address_of NAME: as the recorded program printed it.
address_of() {
    sed -n "s/^$1 //p" record.out
}

# debug [OPTION...] <SCRIPT: runs gdb, which gives up at the first command that fails.
debug() {
    cat >script.gdb
    reprise debug "$TRACE" "$@" -- -nx -batch -x script.gdb </dev/null
    expect_status last 0
}

# expect_said LINE...: what the script printed on lines that begin with "> ".
expect_said() {
    sed -n 's/^> //p' last.out >said
    expect_lines said "$@"
}

# list_writes MEMORY FILTER [OPTION...]: puts a line in `listed` for each write.
list_writes() {
    reprise writes "$TRACE" "$1" --json "${@:3}"
    expect_status last 0
    jq -r ".writes[] | $2" last.out >listed
}

# wander ROUNDS PROGRAM...: see tests/tools/wander.c.
wander() {
    local program
    for program in "${@:2}"; do
        record --clock virtual --seed 3 --policy random -- "$PROGRAMS/$program"
        expect_passed
        capture last "$BUILD/tests/tools/wander" "$TRACE" 1 "$1"
        [[ $(<last.status) == 0 ]] || fail "lost its way in $program"
    done
}
