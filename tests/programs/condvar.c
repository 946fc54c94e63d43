/* Consumers compete for a one-slot queue. Who gets what is printed, for the replay to repeat. */
#include "check.h"

enum { CONSUMERS = 3, ITEMS = 300, EMPTY = 0, STOP = -1 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t filled = PTHREAD_COND_INITIALIZER;
static pthread_cond_t emptied = PTHREAD_COND_INITIALIZER;
static int slot;

static void *consume(void *unused)
{
    (void)unused;
    intptr_t sum = 0;
    CHECK_OK(pthread_mutex_lock(&mutex));
    while (slot != STOP) {
        sum += slot;
        slot = EMPTY;
        CHECK_OK(pthread_cond_signal(&emptied));
        CHECK_OK(pthread_cond_wait(&filled, &mutex));
    }
    CHECK_OK(pthread_mutex_unlock(&mutex));
    return (void *)sum;
}

int main(void)
{
    pthread_t consumers[CONSUMERS];
    CHECK_OK(pthread_mutex_lock(&mutex));
    struct timespec deadline = to_timespec(now(CLOCK_REALTIME) + 5 * MILLISECOND);
    CHECK_EQ(pthread_cond_timedwait(&emptied, &mutex, &deadline), ETIMEDOUT);
    for (int i = 0; i < CONSUMERS; i++)
        consumers[i] = start_thread(consume, NULL);
    for (int item = 1; item <= ITEMS; item++) {
        slot = item;
        CHECK_OK(pthread_cond_signal(&filled));
        while (slot != EMPTY)
            CHECK_OK(pthread_cond_wait(&emptied, &mutex));
    }
    slot = STOP;
    CHECK_OK(pthread_cond_broadcast(&filled));
    CHECK_OK(pthread_mutex_unlock(&mutex));
    intptr_t total = 0;
    for (int i = 0; i < CONSUMERS; i++) {
        total += (intptr_t)join_thread(consumers[i]);
        SAY("%" PRIdPTR " so far", total);
    }
    CHECK_EQ(total, ITEMS * (ITEMS + 1) / 2);
    return passed("condition variables signal, broadcast and time out");
}
