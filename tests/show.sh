# shellcheck shell=bash
# What the cases of `show` share.

record_hang() {
    record --clock virtual --hang-after 5s -- "$@"
    expect_status record 124
}

# line_of FILE MARK: the number of the line of tests/FILE whose comment is "line: MARK".
line_of() {
    grep -nE "line: $2\b" "$ROOT/tests/$1" | cut -d: -f1
}

# expect_json FILE FILTER
expect_json() {
    jq -e "$2" "$1" >/dev/null || fail "not true of $1: $2"
}

# expect_shown FILTER: of `show --json`. The filter can use thread(NAME), and `names` of a stack.
expect_shown() {
    reprise show "$TRACE" --json
    expect_status last 0
    # shellcheck disable=SC2016
    expect_json last.out 'def thread($name): first(.threads[] | select(.name == $name));
        def names: map(.name // .kind); '"$1"
}
