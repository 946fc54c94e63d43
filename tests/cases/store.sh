# shellcheck shell=bash
# The store of code files and forecasts makes runs quicker, and changes nothing else.

use_own_store() {
    export REPRISE_CACHE_DIR=$PWD/store
}

count_entries() {
    find store -name "*.reprise-$1" | wc -l
}

# make_library LETTER [MODE]. A file is kept only once its times have settled.
make_library() {
    { printf '\177ELF' && head -c 300000 /dev/zero | tr '\0' "$1"; } >library
    chmod "${2:-644}" library
    sleep 3.1
}

# list_events NAME: what a seed leads to, apart from how the files are stored.
list_events() {
    record --seed 7 --clock virtual -- "$PROGRAMS/relay"
    expect_passed
    reprise show "$TRACE" --events
    grep -E ' (syscall|preempt|result) ' last.out >"$1"
}

test_changes_no_run() {
    export REPRISE_CACHE_DIR=store
    touch file store
    list_events unusable
    rm store
    list_events empty
    (($(count_entries copy) > 0 && $(count_entries frames) > 0 && $(count_entries forecast) > 0))
    list_events filled
    expect_same unusable empty
    expect_same empty filled
}

test_trace_needs_no_store() {
    use_own_store
    round_trip 0 -- echo first
    round_trip 0 -- echo second
    rm -r store
    replay_and_compare
    expect_absent store
}

test_can_be_turned_off() {
    HOME=$PWD XDG_CACHE_HOME='' REPRISE_CACHE_DIR='' round_trip 0 -- echo something
    expect_absent .cache
    unset REPRISE_CACHE_DIR
    HOME=$PWD XDG_CACHE_HOME='' round_trip 0 -- echo something
    [[ $(stat -c %a .cache/reprise) == 700 ]]
}

test_is_not_used_if_others_can_write_it() {
    use_own_store
    mkdir -m 777 store
    round_trip 0 -- echo something
    rmdir store
}

test_follows_a_changed_file() {
    use_own_store
    make_library a
    round_trip 0 -- "$PROGRAMS/changes_library" library
    expect_match record.out 'found aaa'
    reprise show "$TRACE" --events
    grep -A 1 -E ' file .*/library$' last.out | grep -q file-key || fail "it was not borrowed"
    replay_and_compare
    make_library b
    round_trip 0 -- "$PROGRAMS/changes_library" library
    expect_match record.out 'found bbb'
    rm -r store
    replay_and_compare
}

test_keeps_no_private_file() {
    use_own_store
    make_library s 600
    round_trip 0 -- "$PROGRAMS/changes_library" library
    if grep -rq ssssssssssssssss store; then fail "the store holds a private file"; fi
}

test_survives_spoiled_forecasts() {
    local forecast
    use_own_store
    round_trip 0 -- "$PROGRAMS/relay"
    for forecast in store/*-forecast; do
        chmod u+w "$forecast"
        # Half of the places are now a byte further on, inside an instruction.
        perl -0777 -i -pe 'srand 1; $_ = pack "L*", map { $_ + 8 * int rand 2 } unpack "L*", $_' "$forecast"
    done
    replay_and_compare
}

test_stays_within_its_limit() {
    local old=store/0123456789abcdef0123456789abcdef.reprise-copy
    use_own_store
    mkdir -m 700 store
    truncate -s 1G "$old" store/mine
    touch -a -d yesterday "$old" store/mine
    round_trip 0 -- echo something
    expect_absent "$old"
    [[ -e store/mine ]] && (($(count_entries copy) > 0))
}
