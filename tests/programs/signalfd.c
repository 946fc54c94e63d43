/* A blocked signal is read from a signalfd, which is ready only while one is pending. */
#include "check.h"

#include <poll.h>
#include <sys/signalfd.h>

static void *send_later(void *unused)
{
    sleep_for(5 * MILLISECOND);
    CHECK_OK(sigqueue(getpid(), SIGUSR1, (union sigval){.sival_int = 2}));
    return unused;
}

static void expect_payload(int fd, int payload)
{
    struct signalfd_siginfo info;
    CHECK_EQ(read(fd, &info, sizeof info), sizeof info);
    CHECK_EQ(info.ssi_signo, SIGUSR1);
    CHECK_EQ(info.ssi_pid, getpid());
    CHECK_EQ(info.ssi_int, payload);
}

int main(void)
{
    sigset_t set = mask_signal(SIG_BLOCK, SIGUSR1);
    struct pollfd readable = {.fd = signalfd(-1, &set, 0), .events = POLLIN};
    CHECK_OK(sigqueue(getpid(), SIGUSR1, (union sigval){.sival_int = 1}));
    CHECK_EQ(poll(&readable, 1, 0), 1);
    expect_payload(readable.fd, 1);
    CHECK_EQ(poll(&readable, 1, 0), 0);
    pthread_t sender = start_thread(send_later, NULL);
    expect_payload(readable.fd, 2);
    join_thread(sender);
    return passed("signals are read from a signalfd");
}
