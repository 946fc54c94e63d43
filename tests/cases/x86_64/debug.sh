# shellcheck shell=bash disable=SC2016
# The cases of debug and writes that name registers or instructions.
. "$ROOT/tests/debug.sh"

test_breakpoint_in_code_that_comes_and_goes() {
    record -- "$PROGRAMS/code_rewritten"
    expect_passed
    debug <<'END'
break *0x10000005
define go
  $arg0
  printf "> %d\n", $eax
end
go continue
go continue
go continue
go reverse-continue
go reverse-continue
delete
continue
END
    expect_said 1 2 3 2 1
    expect_match last.out '^passed: '
}

test_every_kind_of_store() {
    record -- "$PROGRAMS/stores"
    expect_passed
    list_writes "$(address_of target):32" \
        'select(.kernel == null) | "\(.address) \(.size) \(.width)"'
    grep '^0x' record.out >announced
    expect_same announced listed
    list_writes "$(address_of local):4" .new
    [[ $(tail -n 1 listed) == 0x00000715 ]] || fail "a store through fs is missing"
}

test_vector_registers() {
    record -- "$PROGRAMS/known_registers"
    expect_passed
    debug <<'END'
break registers_are_loaded
continue
printf "> %d %g %g %#x\n", $xmm7.v4_int32[3], (double)$st0, (double)$st1, $ftag
printf "> %d\n", $_isvoid($ymm9) ? 8 : $ymm9.v8_int32[7]
printf "> %d %d\n", $_isvoid($zmm3) ? 16 : $zmm3.v16_int32[15], $_isvoid($k2) ? 3 : $k2
printf "> %d\n", $_isvoid($zmm30) ? 2 : $zmm30.v16_int32[1]
printf "> %d\n", $_isvoid($zmm30) ? 15 : $zmm30.v16_int32[14]
END
    expect_said '4 0 1 0x1fff' 8 '16 3' 2 15
}

# The session of docs/tutorial.md. Which register holds the slot is up to the JDK's compiler, so it
# takes the one that points at a compressed form of what another holds.
test_stale_reference() {
    local slot store
    WIDEN_RACE=1 record --clock virtual --seed 1 -- \
        java -XX:+UseG1GC -Xms256m -Xmx4g -cp "$WORKLOADS" StaleReference
    expect_status record 134
    debug <<'END'
backtrace 1
set $kept = {$rbx, $r12, $r13, $r14, $r15}
set $i = 0
while $i < 25
  set $at = $kept[$i / 5]
  if $at >= 0x700000000 && $at < 0x700100000 && *(unsigned *)$at * 8L == $kept[$i % 5]
    set $slot = $at
  end
  set $i++
end
watch -location *(unsigned *)$slot
reverse-continue
printf "> %#lx %#lx\n", $slot, $pc
monitor stack
END
    expect_match last.out '^#0 .*G1'
    expect_match last.out ' in Unsafe_PutInt '
    expect_match last.err '^StaleReference\.copyRaw'
    read -r _ slot store < <(grep '^> ' last.out)
    list_writes "$slot:4" '"\(.pc) \(.place)"'
    [[ $(tail -n 1 listed) == "$store Unsafe_PutInt+"* ]] || fail "writes names another store"
}

test_wander_in_changing_code() { wander 4 code_stores code_double_map live_patch fault_rep_movs; }
