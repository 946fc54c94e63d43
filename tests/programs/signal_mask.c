/* Blocked signals wait: standard ones merge, real-time ones queue in order, ignored ones are
 * dropped. A handler runs with its own signal blocked. */
#include "check.h"

static void expect_in_order(int number, siginfo_t *info, void *context)
{
    sigset_t mask;
    CHECK_OK(pthread_sigmask(SIG_BLOCK, NULL, &mask));
    CHECK(sigismember(&mask, number));
    CHECK_EQ(info->si_value.sival_int, *signal_count(number));
    count_signal(number, info, context);
}

static bool is_pending(int number)
{
    sigset_t pending;
    CHECK_OK(sigpending(&pending));
    return sigismember(&pending, number) == 1;
}

static void check_three_become(int number, int deliveries)
{
    on_signal(number, expect_in_order, 0);
    mask_signal(SIG_BLOCK, number);
    for (int i = 0; i < 3; i++)
        CHECK_OK(sigqueue(getpid(), number, (union sigval){.sival_int = i}));
    CHECK(is_pending(number));
    CHECK_EQ(*signal_count(number), 0);
    mask_signal(SIG_UNBLOCK, number);
    CHECK_EQ(*signal_count(number), deliveries);
}

int main(void)
{
    check_three_become(SIGUSR1, 1);
    check_three_become(SIGRTMIN, 3);
    check_three_become(SIGSEGV,
                       1); /* Guarded stores need SIGSEGV, but it is still the program's. */
    mask_signal(SIG_BLOCK, SIGUSR2);
    CHECK_OK(raise(SIGUSR2));
    CHECK(signal(SIGUSR2, SIG_IGN) != SIG_ERR);
    CHECK(!is_pending(SIGUSR2));
    return passed("masks hold signals back");
}
