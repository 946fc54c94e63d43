/* Two threads pass a number back and forth through blocking reads of eventfds. */
#include "check.h"

#include <sys/eventfd.h>

enum { ROUNDS = 100 };

static int request, reply;

static void *increment(void *unused)
{
    for (int i = 0; i < ROUNDS; i++) {
        eventfd_t value = 0;
        CHECK_OK(eventfd_read(request, &value));
        CHECK_OK(eventfd_write(reply, value + 1));
    }
    return unused;
}

int main(void)
{
    eventfd_t value = 1;
    request = eventfd(0, 0);
    reply = eventfd(0, 0);
    pthread_t thread = start_thread(increment, NULL);
    for (int i = 0; i < ROUNDS; i++) {
        CHECK_OK(eventfd_write(request, value));
        CHECK_OK(eventfd_read(reply, &value));
    }
    join_thread(thread);
    CHECK_EQ(value, ROUNDS + 1);
    CHECK_FAILS(eventfd_read(eventfd(0, EFD_NONBLOCK), &value), EAGAIN);
    return passed("eventfds block and wake");
}
