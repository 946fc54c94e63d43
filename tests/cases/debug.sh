# shellcheck shell=bash disable=SC2016
# `debug`, with real gdb.
. "$ROOT/tests/debug.sh"

test_breakpoints_in_both_directions() {
    record_debuggee
    debug <<'END'
break *add
continue
continue
continue
printf "> third %d %d\n", amount, total
reverse-continue
printf "> second %d %d\n", amount, total
delete
finish
printf "> returned %d\n", $
reverse-step
reverse-finish
printf "> in main %d, before the call %d\n", $_caller_is("main", 0), total
reverse-continue
printf "> at the start %d\n", total
continue
END
    expect_said 'third 3 3' 'second 2 1' 'returned 3' 'in main 1, before the call 1' \
        'at the start 0'
    expect_match last.out '^No more reverse-execution history'
    expect_match last.out '^passed: '
}

test_watchpoints() {
    record_debuggee
    debug <<'END'
watch by_worker
continue
printf "> written by thread %d: %d\n", $_thread, by_worker
delete
rwatch only_read
continue
printf "> read after %d\n", total
delete
watch received
continue
printf "> kernel %s\n", received
reverse-continue
printf "> before %d\n", received[0]
delete
watch total
reverse-continue
printf "> back to %d in add %d\n", total, $_caller_is("add", 0)
END
    expect_said 'written by thread 2: 42' 'read after 10' 'kernel abc' 'before 0' \
        'back to 6 in add 1'
}

# Going back must not visit three million hits to find the last.
test_last_of_many_hits() {
    record_debuggee
    debug <<'END'
tbreak finished
continue
break *heat
reverse-continue
printf "> %d\n", round
reverse-continue
printf "> %d\n", round
delete
watch hot
reverse-continue
printf "> %d\n", hot
END
    expect_said 3000000 2999999 2999997
}

test_each_thread_steps_by_itself() {
    record_debuggee
    debug <<'END'
tbreak finished
continue
thread 2
set $asleep = $pc
info threads
thread 2
reverse-stepi
printf "> thread %d went back %d\n", $_thread, $pc != $asleep
stepi
printf "> thread %d returned %d\n", $_thread, $pc == $asleep
stepi
printf "> thread %d woke %d, at stage %d\n", $_thread, $pc > $asleep, stage
set scheduler-locking on
reverse-continue
printf "> thread %d was born before any work: %d\n", $_thread, by_worker
continue
END
    expect_said 'thread 2 went back 1' 'thread 2 returned 1' 'thread 2 woke 1, at stage 3' \
        'thread 2 was born before any work: 0'
    grep -Fq "\"w<&\"'#\$}*>\"" last.out || fail "the thread's name is not shown as it is"
    expect_match last.out 'No unwaited-for children left'
}

test_nothing_changes_the_replay() {
    record_debuggee
    reprise debug "$TRACE" -- -nx -batch -ex 'tbreak *add' -ex continue -ex 'set var total = 99' \
        -ex 'set var $sp = 0' -ex 'print add(5)' -ex 'jump main' -ex 'printf "> %d\n", total' \
        -ex 'signal SIGKILL'
    expect_said 0
    expect_match last.err 'a replay cannot be changed'
    expect_match last.out '^passed: '
}

test_symbols_come_from_the_trace() {
    mkdir real
    ln -s real link
    cp "$PROGRAMS/dlopen" "$PROGRAMS"/plugin?.so real
    cp "$PROGRAMS/plugin1.so" real/early.so
    record -- env LD_PRELOAD=link/early.so link/dlopen
    expect_passed
    rm -r real link
    debug <<'END'
set breakpoint pending on
break plugin_number
continue
info symbol $pc
backtrace
info sharedlibrary
END
    expect_match last.out '^plugin_number in section .text of target:.*real/plugin1.so'
    expect_match last.out ' Yes +target:/.*real/early.so'
    expect_match last.out '^#1 .* main .*dlopen.c'
}

test_opens_at_the_failure() {
    WIDEN_RACE=1 record --clock virtual -- sh -c '"$0"; exit' "$WORKLOADS/bin/missing_stack_map"
    expect_status record 134
    debug <<'END'
printf "> signal %d\n", $_siginfo.si_signo
backtrace
watch top_frame
reverse-continue
printf "> planted in mutate %d, with no map %d\n", $_caller_is("mutate", 0), !has_map[entry_point]
delete
continue
END
    expect_said 'signal 6' 'planted in mutate 1, with no map 1'
    expect_match last.out '^#[0-9]+ .* collect '
    expect_match last.out 'received signal SIGABRT'
}

test_opens_at_a_deadlock() {
    WIDEN_RACE=1 record --clock virtual --hang-after 5s -- java -cp "$WORKLOADS" LockOrder
    expect_status record 124
    debug <<<'monitor stack'
    expect_match last.err 'LockOrder\.'
}

test_breakpoint_in_a_method_before_it_is_compiled() {
    local pc
    record --clock virtual --seed 1 -- java -cp "$CLASSES" Hot
    reprise show "$TRACE" --events --json
    pc=$(jq -r '[.records[] | select(.record == "preempt").pc] | group_by(.) | max_by(length)[0]' \
        last.out)
    debug <<END
break *$pc
continue
monitor stack
END
    expect_match last.err '^Hot\.churn.*compiled'
}

test_chosen_event_and_process() {
    local child event
    record_debuggee
    list_writes "$(address_of received)" .event
    event=$(tail -n 1 listed)
    debug --at "$event" <<'END'
printf "> %d\n", received[0]
monitor when
stepi
printf "> %s\n", received
END
    expect_said 0 abc
    expect_match last.err "^At event $event,"

    reprise show "$TRACE" --json
    child=$(jq '.processes[1].id' last.out)
    debug --process "$child" <<'END'
printf "> %d\n", total
watch total
continue
printf "> %d\n", total
END
    expect_said 10 1000
    reprise debug "$TRACE" --process "$child" --at 1
    expect_refusal 125 "process $child does not exist at event 1"
}

test_trace_that_was_cut_short() {
    start_recording -- sh -c 'echo started; while :; do sleep 0.01; done'
    wait_for_output started
    wait_until has_events
    kill -KILL "$RECORDER"
    finish_recording
    debug <<'END'
set $last = $pc
continue
reverse-continue
continue
printf "> %d\n", $pc == $last
END
    expect_said 1
}

has_events() {
    reprise show "$TRACE" --json
    jq -e '.events > 200' last.out >/dev/null
}

test_bad_usage() {
    record_debuggee
    reprise debug "$TRACE" --at 999999
    expect_refusal 125 'has no event 999999; its last is [0-9]+'
    reprise debug "$TRACE" --at 0
    expect_refusal 125 '--at takes a whole number'
    reprise debug "$TRACE" --process 1
    expect_refusal 125 'has no process 1'
    reprise debug "$TRACE" --port 65536
    expect_refusal 125 '--port takes'
    reprise debug "$TRACE" --port 0 -- -batch
    expect_refusal 125 'no arguments for gdb'
    LAUNCHER=(env PATH=/nowhere)
    reprise debug "$TRACE"
    expect_refusal 125 'cannot run gdb'
    LAUNCHER=()
    reprise debug "$TRACE" -- --version
    expect_status last 0
    reprise debug "$TRACE" -- -nx -batch -ex 'quit 7'
    expect_status last 7
    reprise debug "$TRACE" -- -nx -batch -ex 'x/x 8' -ex 'break *-1' -ex continue
    expect_match last.err 'Cannot access memory at address 0x8'
    expect_match last.err '^reprise: cannot stop at 0xffffffffffffffff: no program can have memory'
}

# --- The protocol itself, on a port of our own server

start_server() {
    : >server.err
    capture server "$REPRISE" debug "$TRACE" --port 0 "$@" &
    SERVER_JOB=$!
    wait_until grep -q 'waiting for' server.err
    PORT=$(sed -En 's/.*127\.0\.0\.1:([0-9]+).*/\1/p' server.err)
}

finish_server() {
    wait "$SERVER_JOB"
    expect_status server 0
}

framed() {
    printf '$%s#%02x' "$1" "$(printf %s "$1" | od -An -vtu1 |
        awk '{ for (i = 1; i <= NF; i++) sum += $i } END { print sum % 256 }')"
}

# expect_reply BYTES REGEX: of what comes back on descriptor 3, up to the checksum.
expect_reply() {
    local reply
    printf %s "$1" >&3
    read -r -t "$TIME_LIMIT" -d '#' -u 3 reply
    read -r -n 2 -u 3 _
    [[ $reply =~ $2 ]] || fail "${1:0:40} was answered with: $reply"
}

test_port() {
    record_debuggee
    start_server
    reprise debug "$TRACE" --port "$PORT"
    expect_refusal 125 "cannot listen on 127.0.0.1:$PORT: Address already in use"
    capture last gdb -nx -batch -ex "target remote 127.0.0.1:$PORT" -ex 'break finished' \
        -ex continue -ex 'printf "> %d\n", total'
    expect_said 10
    finish_server
}

test_malformed_packets() {
    local packet
    record_debuggee
    start_server
    exec 3<>"/dev/tcp/127.0.0.1/$PORT"
    expect_reply "noise\$m0\$g#00$(framed qC)" '^-\+\$QC[0-9a-f]+$'
    expect_reply - '^\$QC'
    for packet in m m10 mzz,1 m1,2,3 m10000000000000000,1 Z0 Z2,1000 Hx0 Tp 'vCont;x' vCont bs1 \
        vFile:pread:1 vFile:open:2f00,0,0 qRcmd,7 qXfer:auxv:read::0; do
        expect_reply "$(framed "$packet")" '^\+\$E\.the debugger sent a malformed'
    done
    expect_reply "$(framed "$(head -c 140000 /dev/zero | tr '\0' m)")" '^\+\$E\..*more than 128 KiB'
    expect_reply "$(framed unheard-of)" '^\+\$$'
    expect_reply "$(framed mffffffffffffffff,ffffffffffffffff)" '^\+\$E0e$'
    expect_reply "$(framed Z2,1000,0)" 'size must be'
    expect_reply "$(framed Hg1)" 'no such thread'
    expect_reply "$(framed 'vCont;s:1')" 'no such thread'
    expect_reply "$(framed vFile:pread:2,10,0)" '^\+\$F-1,9$'
    packet=vFile:open:$(printf %s "$TRACE" | od -An -vtx1 | tr -d ' \n'),0,0
    expect_reply "$(framed "$packet")" '^\+\$F-1,2$'
    expect_reply "$(framed QStartNoAckMode)" '^\+\$OK$'
    expect_reply '$g#00' '^\$E\..*wrong checksum'
    expect_reply "$(framed c)"$'\003' '^\$T02thread'
    expect_reply "$(framed c)" '^\$T05.*replaylog:end'
    expect_reply "$(framed bc)"$'\003' '^\$T02thread'
    exec 3>&-
    finish_server
    expect_match server.err '^reprise: the debugger sent a malformed `m` packet'
}

test_packet_parser() { "$BUILD/tests/unit/packet"; }

# --- Checkpoints

test_checkpoints_keep_to_their_memory() {
    local held
    record --clock virtual -- java -cp "$CLASSES" Hello
    reprise show "$TRACE" --json
    debug --at "$(($(jq .events last.out) - 20))" --memory 100 <<'END'
set $then = $pc
reverse-stepi
stepi
printf "> %d\n", $pc == $then
monitor checkpoints
END
    expect_said 1
    held=$(sed -En 's/^[1-9][0-9]* checkpoints hold at most ([0-9]+) MiB.*/\1/p' last.err)
    ((held > 0 && held <= 100)) || fail "checkpoints hold $held MiB"
}

test_wander_in_threads_and_signals() { wander 4 race sigaltstack clocks; }
test_wander_in_processes() { wander 4 vfork shared_futex; }
test_wander_in_changing_memory() { wander 6 mapped_write fork_advice truncate_private; }
