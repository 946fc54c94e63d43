/* A priority-inheriting mutex holds its owner's thread id, and the kernel hands it over. */
#include "check.h"

enum { THREADS = 3, ROUNDS = 100 };

static pthread_mutex_t mutex;
static int total;

static void *add(void *unused)
{
    for (int i = 0; i < ROUNDS; i++) {
        CHECK_OK(pthread_mutex_lock(&mutex));
        int before = total;
        sched_yield();
        total = before + 1;
        CHECK_OK(pthread_mutex_unlock(&mutex));
    }
    return unused;
}

static void *time_out(void *unused)
{
    struct timespec deadline = to_timespec(now(CLOCK_REALTIME) + 5 * MILLISECOND);
    CHECK_EQ(pthread_mutex_timedlock(&mutex, &deadline), ETIMEDOUT);
    return unused;
}

int main(void)
{
    pthread_t threads[THREADS];
    pthread_mutexattr_t attributes;
    CHECK_OK(pthread_mutexattr_init(&attributes));
    CHECK_OK(pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT));
    CHECK_OK(pthread_mutex_init(&mutex, &attributes));
    CHECK_OK(pthread_mutex_lock(&mutex));
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(add, NULL);
    join_thread(start_thread(time_out, NULL));
    CHECK_OK(pthread_mutex_unlock(&mutex));
    for (int i = 0; i < THREADS; i++)
        join_thread(threads[i]);
    CHECK_EQ(total, THREADS * ROUNDS);
    return passed("a priority-inheriting mutex excludes and times out");
}
