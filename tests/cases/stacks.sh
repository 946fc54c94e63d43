# shellcheck shell=bash disable=SC2016
# The verdict that `show` leads with: stacks, owners and cycles.
# shellcheck source=tests/show.sh
. "$ROOT/tests/show.sh"

# expect_waits LINE...: each of the program's blocked threads, as "name kind object owner".
expect_waits() {
    reprise show "$TRACE" --json
    jq -r '(.threads | map({key: "\(.id)", value: .name}) | from_entries) as $names | .threads[] |
        select(.blocker and (.stuck.jvms_own | not)) | .blocker as $b |
        "\(.name | @json) \($b.kind) \($b.name) \($names["\($b.owner)"])" +
        if $b.abandoned then " abandoned" else "" end' last.out >waits
    expect_lines waits "$@"
}

test_owners_of_native_locks() {
    record_hang "$PROGRAMS/blocked"
    expect_waits '"blocked" join null third' \
        $'"</script><b>\\u001b\xef\xbf\xbd" mutex abandoned careless abandoned' \
        '"first" mutex inheriting second' '"second" rwlock table third' '"third" mutex plain first'
    expect_shown '.verdict.hang.cycles == [[thread("first", "second", "third").id]]'
    expect_shown 'any(thread("first").stack[]; .name == "first" and .source == "blocked.c" and
        .line == '"$(line_of programs/blocked.c first)"')'
    reprise show "$TRACE"
    head -n 2 last.out >top
    expect_match top '^A deadlock'
    expect_match top 'cycle.* first -> [0-9]+ second -> [0-9]+ third -> [0-9]+ first$'
    expect_match last.out 'third +[0-9]+ first +mutex plain 0x'
    ! grep -q $'\033' last.out || fail "an escape character reached the terminal"
    replay
    expect_status replay 124
}

# HotSpot's own thread dump follows the verdict, and lists the same frames but for hidden ones.
expect_stacks_of_thread_dump() {
    sed '/^Found one Java/q' record.out | sed -nE 's/^".* nid=(\w+).*/\1/p
        s/^\tat ([^(]*)\(.*:([0-9]+)\)$/\1:\2/p; s/^\tat ([^(]*)\(.*/\1:null/p' |
        while read -r line; do
            if [[ $line == *:* ]]; then echo "$id $line"; else id=$((line)); fi
        done | grep -v Lambda | sort -sn >dumped
    reprise show "$TRACE" --json
    jq -r '.threads[] | .id as $id | .stack[]? | select(has("bytecode")) |
        "\($id) \(.name):\(.line)"' last.out | grep -v Lambda >shown
    expect_match shown "Blocked.inner:$(line_of java/Blocked.java inner)$"
    expect_same dumped shown
}

check_blocked_java() {
    record_hang java -Xbatch "$@" -cp "$CLASSES" Blocked
    expect_stacks_of_thread_dump
    local lock='java.util.concurrent.locks.ReentrantLock$NonfairSync'
    expect_waits '"java" join null main' '"main" join java.lang.Thread holder of the monitor' \
        "\"heir\" park $lock null abandoned" '"hen" class Blocked$Egg egg' \
        '"egg" class Blocked$Hen hen' \
        '"</script><b>\u001b[2Jé世😀" notification class Blocked null' \
        '"holder of the lock" monitor Blocked$Account holder of the monitor' \
        "\"holder of the monitor\" park $lock holder of the lock"
    expect_shown '.verdict.hang.cycles | length == 2'
    reprise show "$TRACE"
    sed '/^result/q' last.out >verdict
    ! grep -E 'JLI_Launch|VM Thread' verdict || fail "the verdict has the JVM's idle threads"
}

test_java_stacks_and_owners() {
    check_blocked_java
    expect_shown 'thread("holder of the monitor").stack | map("\(.kind) \(.name)") |
        index(["inlined Blocked.inner", "compiled Blocked.outer"])'
    # Through the VM, into Java and back, twice.
    expect_shown 'thread("hen").stack | names |
        map(select(test("clinit|call_helper|Thread.run"))) ==
        ["Blocked$Hen.<clinit>", "JavaCalls::call_helper", "java.lang.Thread.run",
         "JavaCalls::call_helper"]'
}

test_java_with_wide_pointers() {
    check_blocked_java -XX:-UseCompressedOops -XX:-UseCompressedClassPointers
}

test_fault_in_compiled_java() {
    record -- java -Xbatch -XX:TieredStopAtLevel=1 -cp "$CLASSES" Crash 20000
    expect_shown '.verdict.fault | .signal == "SIGSEGV" and .address == "0x10" and
        (.stack[0].kind | IN("compiled", "inlined")) and
        (.stack | names | index(["Crash.poke", "Crash.main"]))'
    expect_shown 'thread("main").stack | names | index("abort") < index("signal")'
}

test_corrupt_vm() {
    record --clock virtual -- java -cp "$CLASSES" Scribble
    expect_shown '.verdict.fault.stack | names | index("Scribble.main")'
    expect_shown 'thread("victim").stack | names |
        index("java.util.concurrent.locks.LockSupport.park")'
}

test_program_need_not_be_on_the_host() {
    cp "$PROGRAMS/crashes" gone
    record -- sh -c 'exec 3<gone; rm gone; exec /proc/self/fd/3 store'
    expect_status record 139
    reprise show "$TRACE"
    head -n 3 last.out >top
    expect_match top '^The first fault .* SIGSEGV at address 0x18'
    expect_match top "^ +store_wildly\+0x[0-9a-f]+ \(crashes.c:$(line_of programs/crashes.c store),"
    expect_match top '^ +main\+'
}

test_call_through_null_under_a_handler() {
    record -- "$PROGRAMS/crashes" null
    expect_shown '.verdict.fault.stack | names | .[:3] == ["address", "call_nothing", "main"]'
    expect_shown '.verdict.death.signal == "SIGABRT"'
}

test_hang_in_a_crash_handler() {
    record_hang "$PROGRAMS/crashes" handler
    expect_shown '.verdict | .hang and .fault.stack[0].name == "store_wildly"'
}

test_fault_that_ends_in_exit() {
    record -- "$PROGRAMS/crash_report"
    expect_shown '.verdict | .death.signal == null and (.fault.stack | length > 1)'
}

test_signal_without_a_fault() {
    record -- sh -c 'kill -ABRT $$'
    reprise show "$TRACE"
    head -n 2 last.out >top
    expect_match top '^Process [0-9]+ was killed by SIGABRT'
    expect_match top '^ +kill\+'
}

test_endless_and_smashed_stacks() {
    record -- "$PROGRAMS/crashes" recurse
    expect_shown '.threads[0] | .stack_is_cut and (.stack | names | unique) == ["recurse"]'
    record -- "$PROGRAMS/crashes" smash
    expect_shown '.verdict.fault.stack | .[0].name == "smash" and length < 4'
}

test_hunt_report_is_short() {
    reprise hunt -o found --runs 1 -- "$PROGRAMS/crashes" recurse
    expect_status last 1
    cat last.out last.err >report
    expect_match report '^ +recurse\+0x'
    (($(wc -l <report) < 30)) || fail "the report has a whole stack"
}

test_passing_run_takes_no_stacks() {
    record -- sh -c 'sleep 100 & kill $!; wait; exec "$0" recover' "$PROGRAMS/crashes"
    expect_status record 0
    expect_shown '.verdict == null and .faults == 1 and all(.threads[]; has("stack") | not)'
}
