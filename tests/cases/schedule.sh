# shellcheck shell=bash
# record --schedule.

# expect_order ORDER STEP...: the steps of `ordered` come in that order, and every step matches.
expect_order() {
    printf '%s\n' "${@:2}" >steps
    round_trip 0 --clock virtual --schedule steps -- "$PROGRAMS/ordered" ${LINGERS:+"$LINGERS"}
    expect_lines record.out "$1"
}

test_no_steps() { expect_order aaabbb '# nothing'; }
test_until_ends() { expect_order abbbaa 'hold first worker at take_step visit 2 until "until" ends'; }
test_until_reaches() { expect_order aabbab 'hold first* at take_step visit 3 until "until" reaches take_step visit 3'; }
test_until_blocks() { LINGERS=yes expect_order abbbaa 'hold first worker at take_step visit 2 until "until" blocks'; }
test_until_the_others_wait() { expect_order bbbaaa 'hold first worker in take_step until the others wait 2 times'; }
test_for_long_enough() { expect_order bbbaaa 'hold 1st ordered at start for 60 ms'; }
test_for_too_short() { expect_order aaabbb 'hold first worker at take_step for 40ms'; }
test_line() { expect_order bbbaaa "hold first worker at take_step:$(grep -n 'order\[taken' "$ROOT/tests/programs/ordered.c" | cut -d : -f 1) for 1s"; }

test_holds_end_in_the_order_of_their_steps() {
    local a='hold first worker at take_step visit 2 until the others wait' b='hold "until" at take_step visit 2'
    expect_order abbbaa "$b" "$a 2 times"
    expect_order abaabb "$a 2 times" "$b"
}

test_real_clock() {
    echo 'hold first worker at take_step until "until" ends' >steps
    round_trip 0 --schedule steps -- "$PROGRAMS/ordered"
    expect_lines record.out bbbaaa
}

test_file_as_people_save_it() {
    printf '\xef\xbb\xbf# a theory\r\n\r\n\tHOLD  first worker At take_step Visit 2 UNTIL "until" Ends  # why\r\n\r\n' >steps
    round_trip 0 --clock virtual --schedule steps -- "$PROGRAMS/ordered"
    expect_lines record.out abbbaa
}

test_missed_steps_are_reported() {
    printf '%s\n' 'hold nobody in work' '' 'hold main at take_step' 'hold first* at take_step visit 4' \
        'hold "until" at take_step until main ends' 'hold first* at take_step until "until" ends for at most 2ms' >steps
    record --clock virtual --schedule steps -- "$PROGRAMS/ordered"
    expect_status record 0
    expect_match record.err 'steps, line 1: .*never matched: there was no such thread'
    expect_match record.err 'steps, line 3: .*never matched: the thread did not come there'
    expect_match record.err 'steps, line 4: .*never matched: .* number 3'
    expect_match record.err 'steps, line 5: .*given up'
    expect_match record.err 'steps, line 6: .*ran out of time'
}

test_errors_give_the_line_and_cost_no_trace() {
    local line
    echo old >"$TRACE"
    for line in 'halt main at work' 'hold main' 'hold main at work until' 'hold main at work visit 0' \
        'hold "main at work' 'hold main at work for ever' 'hold main in work+0x10'; do
        printf '# first\r\n\r\n%s\r\n' "$line" >steps
        reprise record -o "$TRACE" --schedule steps -- true
        expect_refusal 125 'steps, line 3: '
    done
    reprise record -o "$TRACE" --schedule missing -- true
    expect_refusal 125 'cannot read missing'
    reprise record -o "$TRACE" --schedule /dev/zero -- true
    expect_refusal 125 'not UTF-8 text'
    seq -f 'hold main at work visit %g' 513 >steps
    reprise record -o "$TRACE" --schedule steps -- true
    expect_refusal 125 'line 513: .*at most 512'
    expect_lines "$TRACE" old
}

test_java_deadlock_is_forced() {
    local line
    line=$(grep -n 'payee.deposit' "$ROOT/workloads/bugs/LockOrder.java" | cut -d : -f 1)
    echo "hold purchase at LockOrder.pay:$line until refund reaches LockOrder.pay:$line" >steps
    echo "hold refund at LockOrder.pay:$line until purchase blocks" >>steps
    record --clock virtual --hang-after 5s --schedule steps -- sh -c "java -cp '$WORKLOADS' LockOrder; true"
    expect_status record 124
    expect_match record.out 'Found one Java-level deadlock'
    ! grep -q 'steps, line' record.err || fail "a step was missed"
    replay
    expect_status replay 124
    expect_same record.out replay.out
}

test_compiled_java() {
    echo 'hold import in HotTicket.take visit 300000 for 1ms' >steps
    round_trip 0 --clock virtual --schedule steps -- java -Xbatch -cp "$WORKLOADS" HotTicket
    expect_empty record.err
}
