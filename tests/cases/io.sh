# shellcheck shell=bash
# Calls that block on another recorded thread or process.

test_pipe() { check_program pipe; }
test_fifo() { check_program fifo; }
test_eventfd() { check_program eventfd; }
test_poll() { check_program poll; }
test_loopback() { check_program loopback; }
test_unix_socket() { check_program unix_socket; }
test_sysv_ipc() { check_program sysv_ipc; }
test_file_locks() { check_program file_locks; }
test_close_while_blocked() { check_program close_while_blocked --clock virtual; }
test_credentials() { check_program credentials; }
test_seal() { check_program seal; }
test_closed_descriptors() { check_program closed_descriptors; }
