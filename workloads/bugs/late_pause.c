/* A signal race: a flag is tested and pause is called with the signal unblocked, where sigsuspend
 * was needed.
 *
 * Depth 2: the test comes before the signal, and the signal before the pause. Hangs. */
#include "race.h"

#include <signal.h>
#include <unistd.h>

static volatile sig_atomic_t loaded;

static void on_loaded(int number)
{
    (void)number;
    loaded = 1;
}

static void *load(void *waiter)
{
    race_sleep(2);
    race_window(50);
    pthread_kill(*(pthread_t *)waiter, SIGUSR1);
    return NULL;
}

int main(void)
{
    pthread_t self = pthread_self();
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_loaded}, NULL);
    pthread_t loader = race_start(load, &self);
    while (!loaded) {
        race_window(200);
        pause();
    }
    pthread_join(loader, NULL);
    return 0;
}
