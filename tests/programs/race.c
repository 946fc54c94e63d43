/* Threads lose updates with no system call in sight, so the total tells exactly where each one was
 * preempted. */
#include "check.h"

enum { THREADS = 4, UPDATES = 1000000 };

static volatile uint64_t counter;
static volatile uint64_t digest;

static void *update(void *index)
{
    for (int i = 0; i < UPDATES; i++) {
        uint64_t before = counter;
        for (int delay = 0; delay < 16; delay++)
            digest = digest * 31 + (uintptr_t)index;
        counter = before + 1;
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        threads[i] = start_thread(update, (void *)(i + 1));
    for (int i = 0; i < THREADS; i++)
        join_thread(threads[i]);
    CHECK(counter > 0 && counter <= (uint64_t)THREADS * UPDATES);
    SAY("counter %" PRIu64 ", digest %" PRIx64, counter, digest);
    return passed("racing threads finish");
}
