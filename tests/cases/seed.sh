# shellcheck shell=bash
# Under the virtual clock, the seed decides the run. Each case has its own seeds, since equal seeds
# give equal process ids and cases run side by side.

# check_seed SEED POLICY REGEX COMMAND...: REGEX matches a line of any sound output.
check_seed() {
    local seed=$1 options=(--clock virtual --policy "$2") sound=$3
    shift 3
    round_trip 0 "${options[@]}" --seed "$seed" -- "$@"
    expect_match record.out "$sound"
    mv record.out first.out

    record "${options[@]}" --seed "$seed" -- "$@"
    expect_status record 0
    expect_same first.out record.out

    record "${options[@]}" --seed $((seed + 1)) -- "$@"
    expect_status record 0
    expect_match record.out "$sound"
    if cmp -s first.out record.out; then
        fail "another seed gave the same output"
    fi
}

check_racy() {
    check_seed "$1" "$2" '^deposits 2000000, ' java -cp "$WORKLOADS" Racy 500000
}

test_jvm_fair() { check_racy 10 fair; }
test_jvm_random() { check_racy 20 random; }
test_race_fair() { check_seed 30 fair '^passed: ' "$PROGRAMS/race"; }
test_race_random() { check_seed 40 random '^passed: ' "$PROGRAMS/race"; }
test_randomness() { check_seed 50 fair '^passed: ' "$PROGRAMS/random"; }
test_process_ids() { check_seed 60 random '^passed: ' "$PROGRAMS/fork"; }
test_layout() { check_seed 70 fair '^passed: ' "$PROGRAMS/image"; }
