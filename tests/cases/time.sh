# shellcheck shell=bash
# Clocks, sleeps and timers.

test_clocks() { check_program clocks; }
test_nanosleep() { check_program nanosleep; }
test_itimer() { check_program itimer; }
test_posix_timer() { check_program posix_timer; }
test_timerfd() { check_program timerfd; }

test_virtual_clocks() { check_program clocks --clock virtual; }
test_virtual_nanosleep() { check_program nanosleep --clock virtual; }
test_virtual_itimer() { check_program itimer --clock virtual; }
test_virtual_posix_timer() { check_program posix_timer --clock virtual; }
test_virtual_timerfd() { check_program timerfd --clock virtual; }
test_virtual_poll() { check_program poll --clock virtual; }

test_real_clock_shows_the_date() {
    round_trip 0 -- date +%F
    # Either side of midnight will do.
    expect_match record.out "^($(date +%F)|$(date -d yesterday +%F))$"
}

test_virtual_clock_skips_idle_time() {
    round_trip 0 --clock virtual -- sh -c 'sleep 100000; echo awake'
    expect_lines record.out awake
}
