# shellcheck shell=bash
# Real JVMs: HotSpot's collectors, execution modes, tools and ways of ending.

# check_collector OPTION NAME: NAME is how the collector's management bean begins.
check_collector() {
    check_java "$1" -Xmx64m Garbage
    expect_match record.out "^$2.*: [1-9][0-9]* collections$"
}

test_gc_serial() { check_collector -XX:+UseSerialGC Copy; }
test_gc_parallel() { check_collector -XX:+UseParallelGC 'PS Scavenge'; }
test_gc_g1() { check_collector -XX:+UseG1GC 'G1 Young'; }
test_gc_shenandoah() { check_collector -XX:+UseShenandoahGC 'Shenandoah Cycles'; }
test_gc_z() { check_collector -XX:+UseZGC 'ZGC Cycles'; }

test_interpreted() { check_java -Xint Traps; }
test_compiled() { check_java -Xcomp Hello; }
test_traps() { check_java Traps; }
test_volatile_spin() { check_java Spin; }
test_nio_sockets() { check_java Sockets; }

test_version() {
    java -version 2>native.err
    round_trip 0 -- java -version
    expect_same native.err record.err
}

test_racy() {
    round_trip 0 -- java -cp "$WORKLOADS" Racy
    expect_match record.out '^deposits 8000000, balance [0-9]+, lost [1-9][0-9]*$'
}

test_mixed() {
    java -cp "$WORKLOADS" Mixed 2 >native.out
    round_trip 0 -- java -cp "$WORKLOADS" Mixed 2
    expect_same native.out record.out
}

test_flight_recorder() {
    check_java -XX:StartFlightRecording=filename=profile.jfr,settings=profile Hot
    jfr print --events jdk.ExecutionSample profile.jfr >samples
    expect_match samples 'Hot\.churn'
    expect_samples 'suspend signal'
}

test_agent() {
    check_java "-javaagent:$BUILD/tests/agent.jar" Hello
    expect_match record.out '^hello from the agent$'
}

test_process_builder() {
    check_java Spawn
    expect_match record.out '^hello from the class$'
}

test_pipeline() {
    # shellcheck disable=SC2016
    round_trip 0 -- sh -c 'echo input | java -cp "$0" AwaitInput | tr a-z A-Z' "$CLASSES"
    expect_lines record.out READY 'PASSED: THE HOOK RAN'
}

test_javac() {
    record -- javac -d classes "$ROOT"/tests/java/{Hello,Check}.java
    expect_status record 0
    expect_same "$CLASSES/Hello.class" classes/Hello.class
    rm -r classes
    replay_and_compare
    expect_absent classes
}

# The JVM's input stays open until the file `release` appears.
start_waiting_jvm() {
    start_recording -- java -cp "$CLASSES" AwaitInput \
        < <(wait_until test -e release -o -e record.status)
    wait_for_output '^ready$'
}

test_thread_dump() {
    start_waiting_jvm
    kill -QUIT "$RECORDER"
    wait_for_output '^ *(Metaspace|class space) '
    touch release
    finish_recording
    expect_status record 0
    expect_match record.out '^Full thread dump'
    expect_match record.out 'at AwaitInput\.main'
    expect_match record.out 'passed: the hook ran'
    replay_and_compare
}

test_terminated() {
    start_waiting_jvm
    kill -TERM "$RECORDER"
    finish_recording
    expect_status record 143
    expect_lines record.out ready 'passed: the hook ran'
    replay_and_compare
}

# check_crash JVM_ARGUMENT...: leaves the JVM's report in the file `report`.
check_crash() {
    record -- java -XX:ErrorFile=hs_err.log -cp "$CLASSES" "$@"
    expect_status record 134
    expect_match record.out 'SIGSEGV \(0xb\) at pc='
    mv hs_err.log report
    expect_match report 'si_addr: 0x0+10$'
    replay_and_compare
    expect_absent hs_err.log
}

problematic_frame() {
    sed -n '/^# Problematic frame:/{n;p}' "$1"
}

# The offset into libjvm is the very one that a native crash reports.
test_crash_in_libjvm() {
    capture native java -XX:ErrorFile=native.log -cp "$CLASSES" Crash 0
    check_crash Crash 0
    problematic_frame report >frame
    expect_match frame '^# V +\[libjvm\.so\+0x[0-9a-f]+\]'
    expect_lines frame "$(problematic_frame native.log)"
}

# HotSpot names the method only if the PC lies in its own code heap.
test_crash_in_compiled_code() {
    check_crash -Xbatch -XX:TieredStopAtLevel=1 Crash 20000
    problematic_frame report >frame
    expect_match frame '^# J .* c1 (Crash\.poke|sun\.misc\.Unsafe\.putLong)'
}
