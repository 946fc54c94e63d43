/* When the owner of a robust mutex dies, thread or process, the next locker is told so. */
#include "check.h"

static struct {
    pthread_mutex_t mutex;
    atomic_int owners;
} * shared;

static void *die_holding(void *unused)
{
    CHECK_OK(pthread_mutex_lock(&shared->mutex));
    shared->owners++;
    sleep_for(5 * MILLISECOND); /* Gives the other side a chance to block. */
    return unused;
}

static void inherit_from(int owner)
{
    wait_for_value(&shared->owners, owner);
    CHECK_EQ(pthread_mutex_lock(&shared->mutex), EOWNERDEAD);
    CHECK_OK(pthread_mutex_consistent(&shared->mutex));
    CHECK_OK(pthread_mutex_unlock(&shared->mutex));
}

int main(void)
{
    pthread_mutexattr_t attributes;
    shared = map(PAGE, PROT_RW, MAP_SHARED, -1);
    CHECK_OK(pthread_mutexattr_init(&attributes));
    CHECK_OK(pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST));
    CHECK_OK(pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED));
    CHECK_OK(pthread_mutex_init(&shared->mutex, &attributes));

    pthread_t thread = start_thread(die_holding, NULL);
    inherit_from(1);
    join_thread(thread);

    pid_t child = start_child();
    if (child == 0) {
        die_holding(NULL);
        raise(SIGKILL);
    }
    inherit_from(2);
    expect_killed(child, SIGKILL);
    return passed("a robust mutex reports its dead owner");
}
