# shellcheck shell=bash
# Signals among the recorded processes. Those from outside are in passthrough.sh.

test_signal_mask() { check_program signal_mask; }
test_signal_restart() { check_program signal_restart; }
test_signal_reset() { check_program signal_reset; }
test_signal_wait() { check_program signal_wait; }
test_signalfd() { check_program signalfd; }
test_sigaltstack() { check_program sigaltstack; }
test_sigchld() { check_program sigchld; }
test_sigpipe() { check_program sigpipe; }
test_stop_continue() { check_program stop_continue; }
test_process_group() { check_program process_group; }
