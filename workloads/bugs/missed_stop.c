/* A poller raises its own `running` flag, where its creator should have, so it can undo a request
 * to stop.
 *
 * Depth 1: the request comes before the poller's first line. It polls for ever. Hangs. */
#include "race.h"

#include <stdatomic.h>

static atomic_bool running;

static void *poll_until_stopped(void *unused)
{
    race_window(200);
    running = true;
    while (running)
        race_sleep(5);
    return unused;
}

int main(void)
{
    pthread_t poller = race_start(poll_until_stopped, NULL);
    race_sleep(25);
    running = false;
    pthread_join(poller, NULL);
    return 0;
}
