/* Corruption that surfaces in a sampler thread: two compiler threads check that a method's table of
 * call sites has room, and claim a slot in a second step. The word after the table points to the
 * method's counter, and only the sampler follows it.
 *
 * Depth 2: with one slot left, each thread's check comes before the other's claim. The second claim
 * overwrites the pointer. SIGSEGV in the sampler, which has done nothing wrong. */
#include "race.h"

#include <stdatomic.h>

enum { SITES = 4, COUNTER = SITES, WORDS };

static atomic_uintptr_t method[WORDS];
static atomic_int sites_used = SITES - 1;
static atomic_bool finished;

static void add_call_site(uintptr_t offset)
{
    if (sites_used < SITES) {
        race_window(100);
        method[sites_used++] = offset;
    }
}

static void *compile(void *size)
{
    race_work(*(const long *)size);
    add_call_site(0x48);
    return NULL;
}

static void *sample(void *unused)
{
    bool last;
    do {
        race_sleep(2);
        last = finished;
        ++*(atomic_long *)method[COUNTER];
    } while (!last);
    return unused;
}

int main(void)
{
    static atomic_long samples;
    static long sizes[] = {100000, 1000000};
    method[COUNTER] = (uintptr_t)&samples;
    pthread_t sampler = race_start(sample, NULL);
    pthread_t first = race_start(compile, &sizes[0]);
    pthread_t second = race_start(compile, &sizes[1]);
    pthread_join(first, NULL);
    pthread_join(second, NULL);
    finished = true;
    pthread_join(sampler, NULL);
    return 0;
}
