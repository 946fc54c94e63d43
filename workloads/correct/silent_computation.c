/* Correct, but looks like a livelock: one thread goes round a small loop some 130 million times,
 * with no system call and no store, while the other waits for it with no timeout. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

enum { LIMIT = 1000000, LONGEST_CHAIN_START = 837799 };

static void *find_longest_collatz_chain(void *result)
{
    uint64_t best = 1;
    int most_steps = 0;
    for (uint64_t start = 1; start < LIMIT; start++) {
        int steps = 0;
        for (uint64_t value = start; value != 1; steps++)
            value = value % 2 ? 3 * value + 1 : value / 2;
        if (steps > most_steps) {
            most_steps = steps;
            best = start;
        }
    }
    *(uint64_t *)result = best;
    return NULL;
}

int main(void)
{
    pthread_t thread;
    uint64_t best = 0;
    if (pthread_create(&thread, NULL, find_longest_collatz_chain, &best) != 0)
        abort();
    pthread_join(thread, NULL);
    return best == LONGEST_CHAIN_START ? 0 : 1;
}
