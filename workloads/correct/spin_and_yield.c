/* Correct, but ends only under a scheduler that is fair at last: threads pass a turn round a ring
 * and never block. One waits by yielding, one by a bare spin, and one by a spin and then yields. */
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { THREADS = 3, LAPS = 10 };

static atomic_int turn;

static void *take_turns(void *argument)
{
    static const long spins_before_yielding[THREADS] = {0, LONG_MAX, 1000};
    int self = *(const int *)argument;
    for (int mine = self; mine < THREADS * LAPS; mine += THREADS) {
        for (long spins = 0; turn != mine; spins++) {
            if (spins >= spins_before_yielding[self])
                sched_yield();
        }
        turn = mine + 1;
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    int numbers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i;
        if (pthread_create(&threads[i], NULL, take_turns, &numbers[i]) != 0)
            abort();
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return turn == THREADS * LAPS ? 0 : 1;
}
