# shellcheck shell=bash
# The workloads themselves: the catalogue, and the seeded loads.

catalogue() {
    grep -v '^#' "$ROOT/workloads/catalogue"
}

test_catalogue() {
    local name language depth kind
    while read -r name language depth kind; do
        case $language in
        java) [[ -f $WORKLOADS/$name.class ]] || fail "$name: not built" ;;
        c) [[ -x $WORKLOADS/bin/$name ]] || fail "$name: not built" ;;
        *) fail "$name: unknown language: $language" ;;
        esac
        case $depth:$kind in
        0:none) echo "correct/$name.$language" ;;
        [1-4]:crash | [1-4]:hang | [1-4]:exit)
            expect_match "$ROOT/workloads/bugs/$name.$language" "Depth $depth: "
            echo "bugs/$name.$language"
            ;;
        *) fail "$name: bad depth or kind: $depth $kind" ;;
        esac
    done < <(catalogue) >listed
    sort -o listed listed
    (cd "$ROOT/workloads" && printf '%s\n' {bugs,correct}/*.{c,java}) |
        grep -vx bugs/Race.java | sort >present
    expect_same listed present
}

test_decimal() {
    java -cp "$WORKLOADS" Decimal 100 --seed 7 >native.out
    expect_match native.out '^100 jobs, checksum [0-9a-f]+$'
    round_trip 0 -- java -cp "$WORKLOADS" Decimal 100 --seed 7
    expect_same native.out record.out
}

test_seeds_differ() {
    local load
    for load in Decimal Mixed; do
        java -cp "$WORKLOADS" "$load" 1 >default.out
        java -cp "$WORKLOADS" "$load" 1 --seed 1 >seeded.out
        ! cmp -s default.out seeded.out || fail "$load ignores its seed"
    done
}

test_timed_equals_counted() {
    local jobs
    capture timed java -cp "$WORKLOADS" Decimal --time 1
    expect_status timed 0
    read -r jobs _ <timed.out
    java -cp "$WORKLOADS" Decimal "$jobs" >counted.out
    expect_same timed.out counted.out
}
