/* Hangs on each kind of lock whose owner glibc records. */
#include "check.h"

#include <sys/prctl.h>

static pthread_mutex_t plain = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t abandoned = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t inheriting;
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static pthread_barrier_t all_hold_one;

static void meet_as(const char *name)
{
    CHECK_OK(prctl(PR_SET_NAME, name));
    pthread_barrier_wait(&all_hold_one);
}

static void *first(void *unused)
{
    CHECK_OK(pthread_mutex_lock(&plain));
    meet_as("first");
    CHECK_OK(pthread_mutex_lock(&inheriting)); /* line: first */
    return unused;
}

static void *second(void *unused)
{
    CHECK_OK(pthread_mutex_lock(&inheriting));
    meet_as("second");
    CHECK_OK(pthread_rwlock_rdlock(&table));
    return unused;
}

static void *third(void *unused)
{
    CHECK_OK(pthread_rwlock_wrlock(&table));
    meet_as("third");
    CHECK_OK(pthread_mutex_lock(&plain));
    return unused;
}

static void *take_abandoned(void *name)
{
    CHECK_OK(prctl(PR_SET_NAME, name));
    CHECK_OK(pthread_mutex_lock(&abandoned));
    return NULL;
}

int main(void)
{
    pthread_mutexattr_t attributes;
    CHECK_OK(pthread_mutexattr_init(&attributes));
    CHECK_OK(pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT));
    CHECK_OK(pthread_mutex_init(&inheriting, &attributes));
    CHECK_OK(pthread_barrier_init(&all_hold_one, NULL, 3));
    join_thread(start_thread(take_abandoned, "careless"));
    start_thread(take_abandoned, "</script><b>\033\xff");
    start_thread(first, NULL);
    start_thread(second, NULL);
    SAY("%s", "<img src=x onerror=\"document.title='run'\">");
    join_thread(start_thread(third, NULL));
    return EXIT_FAILURE;
}
