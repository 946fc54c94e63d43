# shellcheck shell=bash disable=SC2016
# What the translator of aarch64, ppc64le and s390x has to hide or to answer.
. "$ROOT/tests/debug.sh"

test_cpu_values() { check_program cpu_values; }
test_fault_context() { check_program fault_context; }
test_signal_position() { check_program signal_position; }
test_code_stores() { check_program code_stores; }
test_wander_in_changing_code() { wander 2 code_stores; }

test_registers_in_gdb() {
    local -A views=([aarch64]='$x18, $v20.d.u[0], $v20.d.u[1]'
        [ppc64le]='$r23, $vs10.v4_int32[0], $vs10.v4_int32[2]'
        [s390x]='$r2, $v4.v2_int64[0], $v4.v2_int64[1]')
    check_program signal_position
    debug <<END
break *loop_end
continue
printf "> %d %d %d\n", ${views[$(uname -m)]}
END
    expect_match last.out '^> ([1-9][0-9]*) \1 \1$'
}
