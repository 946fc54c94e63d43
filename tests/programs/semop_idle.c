/* OpenJ9's attach thread sits in semop for the whole run. The main thread sleeps for the seconds
 * given, by default a day, which only a clock that skips idle time lives to see the end of. */
#include "check.h"

#include <sys/sem.h>

static int semaphore;

static void *wait_for_attach(void *unused)
{
    CHECK_OK(semop(semaphore, &(struct sembuf){.sem_op = -1}, 1));
    return unused;
}

int main(int argc, char **argv)
{
    int64_t duration = (argc > 1 ? strtol(argv[1], NULL, 10) : 86400) * SECOND;
    semaphore = semget(IPC_PRIVATE, 1, 0600);
    CHECK(semaphore >= 0);
    pthread_t thread = start_thread(wait_for_attach, NULL);
    int64_t start = now(CLOCK_MONOTONIC);
    sleep_for(duration);
    CHECK(now(CLOCK_MONOTONIC) - start >= duration);
    CHECK_OK(semop(semaphore, &(struct sembuf){.sem_op = 1}, 1));
    join_thread(thread);
    CHECK_OK(semctl(semaphore, 0, IPC_RMID));
    return passed("a sleep ends while a thread waits in semop");
}
