/* poll, select and epoll each time out on the program's clock, wake for another thread's write, and
 * are interrupted by a signal that only their own mask lets in. */
#include "check.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

enum { LONG_MILLISECONDS = 1000000, TAG = 0x1234 };

static int ends[2];
static int epoll;

static int with_poll(int milliseconds, const sigset_t *mask)
{
    struct pollfd entry = {.fd = ends[0], .events = POLLIN};
    struct timespec timeout = to_timespec(milliseconds * MILLISECOND);
    int ready = mask ? ppoll(&entry, 1, &timeout, mask) : poll(&entry, 1, milliseconds);
    CHECK_EQ(entry.revents, ready == 1 ? POLLIN : 0);
    return ready;
}

static int with_select(int milliseconds, const sigset_t *mask)
{
    struct timespec timeout = to_timespec(milliseconds * MILLISECOND);
    struct timeval coarse = {timeout.tv_sec, timeout.tv_nsec / 1000};
    fd_set set;
    FD_ZERO(&set);
    FD_SET(ends[0], &set);
    int ready = mask ? pselect(ends[0] + 1, &set, NULL, NULL, &timeout, mask)
                     : select(ends[0] + 1, &set, NULL, NULL, &coarse);
    CHECK_EQ(FD_ISSET(ends[0], &set), ready != 0);
    return ready;
}

static int with_epoll(int milliseconds, const sigset_t *mask)
{
    struct epoll_event event = {0};
    int ready = mask ? epoll_pwait(epoll, &event, 1, milliseconds, mask)
                     : epoll_wait(epoll, &event, 1, milliseconds);
    CHECK_EQ(event.data.u64, ready == 1 ? TAG : 0);
    return ready;
}

static void *write_later(void *unused)
{
    sleep_for(5 * MILLISECOND);
    send_text(ends[1], "x");
    return unused;
}

static void check_waiting(int (*wait_readable)(int, const sigset_t *))
{
    int64_t start = now(CLOCK_MONOTONIC);
    CHECK_EQ(wait_readable(5, NULL), 0);
    CHECK(now(CLOCK_MONOTONIC) - start >= 5 * MILLISECOND);

    pthread_t writer = start_thread(write_later, NULL);
    CHECK_EQ(wait_readable(LONG_MILLISECONDS, NULL), 1);
    expect_text(ends[0], "x");
    join_thread(writer);

    sigset_t none;
    sigemptyset(&none);
    CHECK_OK(raise(SIGUSR1));
    CHECK_FAILS(wait_readable(LONG_MILLISECONDS, &none), EINTR);
}

int main(void)
{
    struct epoll_event interest = {.events = EPOLLIN | EPOLLET, .data.u64 = TAG};
    CHECK_OK(pipe(ends));
    epoll = epoll_create1(0);
    CHECK_OK(epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], &interest));
    on_signal(SIGUSR1, count_signal, SA_RESTART);
    mask_signal(SIG_BLOCK, SIGUSR1);
    check_waiting(with_poll);
    check_waiting(with_select);
    check_waiting(with_epoll);
    CHECK_EQ(*signal_count(SIGUSR1), 3);
    return passed("poll, select and epoll");
}
