/* SA_RESETHAND gives a handler one turn; the second signal kills. */
#include "check.h"

int main(void)
{
    struct sigaction action;
    on_signal(SIGUSR1, count_signal, SA_RESETHAND);
    CHECK_OK(sigaction(SIGUSR1, NULL, &action));
    CHECK(action.sa_sigaction == count_signal);
    CHECK_OK(raise(SIGUSR1));
    CHECK_EQ(*signal_count(SIGUSR1), 1);
    CHECK_OK(sigaction(SIGUSR1, NULL, &action));
    CHECK(action.sa_handler == SIG_DFL);
    CHECK_FAILS(sigaction(SIGKILL, &action, NULL), EINVAL);
    pid_t child = start_child();
    if (child == 0)
        return raise(SIGUSR1);
    expect_killed(child, SIGUSR1);
    return passed("SA_RESETHAND restores the default action");
}
