/* sigsuspend opens the mask only while it waits; sigtimedwait takes a signal without its handler.
 */
#include "check.h"

static void *send_later(void *target)
{
    sleep_for(5 * MILLISECOND);
    CHECK_OK(pthread_kill(*(pthread_t *)target, SIGUSR1));
    return NULL;
}

int main(void)
{
    pthread_t self = pthread_self();
    sigset_t set = mask_signal(SIG_BLOCK, SIGUSR1);
    sigset_t mask;
    siginfo_t info;
    on_signal(SIGUSR1, count_signal, 0);

    pthread_t sender = start_thread(send_later, &self);
    sigemptyset(&mask);
    CHECK_FAILS(sigsuspend(&mask), EINTR);
    CHECK_EQ(*signal_count(SIGUSR1), 1);
    CHECK_OK(pthread_sigmask(SIG_BLOCK, NULL, &mask));
    CHECK(sigismember(&mask, SIGUSR1));
    join_thread(sender);

    CHECK_FAILS(sigtimedwait(&set, &info, &(struct timespec){.tv_nsec = MILLISECOND}), EAGAIN);
    sender = start_thread(send_later, &self);
    CHECK_EQ(sigtimedwait(&set, &info, &(struct timespec){.tv_sec = 1000}), SIGUSR1);
    CHECK_EQ(info.si_pid, getpid());
    CHECK_EQ(*signal_count(SIGUSR1), 1);
    join_thread(sender);
    return passed("sigsuspend and sigtimedwait");
}
