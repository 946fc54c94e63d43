# shellcheck shell=bash
# Threads, and the futexes that they wait on.

test_futex() { check_program futex; }
test_mutex_robust() { check_program mutex_robust; }
test_mutex_pi() { check_program mutex_pi; }
test_thread_join() { check_program thread_join; }
test_condvar() { check_program condvar; }
test_shared_futex() { check_program shared_futex; }
test_race() { check_program race; }
test_main_exits_first() { check_program main_exits_first; }

test_random_policy_condvar() { check_program condvar --policy random; }
test_random_policy_mutex_pi() { check_program mutex_pi --policy random; }
