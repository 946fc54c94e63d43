/* Threads come and go, reusing stacks; each has its own thread-local data, and can be cancelled. */
#include "check.h"

enum { BATCH = 20 };

static _Thread_local intptr_t own;

static void *double_it(void *value)
{
    CHECK_EQ(own, 0);
    own = (intptr_t)value;
    sched_yield();
    return (void *)(2 * own);
}

static void *idle(void *unused)
{
    (void)unused;
    pause_forever();
}

int main(void)
{
    for (int round = 0; round < 10; round++) {
        pthread_t threads[BATCH];
        for (intptr_t i = 0; i < BATCH; i++)
            threads[i] = start_thread(double_it, (void *)i);
        for (int i = 0; i < BATCH; i++)
            CHECK_EQ(join_thread(threads[i]), 2 * i);
    }
    pthread_t blocked = start_thread(idle, NULL);
    sleep_for(MILLISECOND);
    CHECK_EQ(pthread_tryjoin_np(blocked, NULL), EBUSY);
    CHECK_OK(pthread_cancel(blocked));
    CHECK_EQ(join_thread(blocked), PTHREAD_CANCELED);
    return passed("threads are joined and cancelled");
}
