/* What the planted bugs share. With WIDEN_RACE in the environment each program sleeps at its
 * windows, which forces the ordering that its opening comment states. Otherwise a window is one
 * test of a flag that is written only before main. */
#pragma once

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

static bool race_widened;

__attribute__((constructor)) static void race_read_environment(void)
{
    race_widened = getenv("WIDEN_RACE") != NULL;
}

static inline void race_sleep(long milliseconds)
{
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

static inline void race_window(long milliseconds)
{
    if (__builtin_expect(race_widened, false))
        race_sleep(milliseconds);
}

/* Stands for a thread's other duties: a nanosecond or two a round. */
static inline void race_work(long rounds)
{
    volatile uint64_t value = 1;
    for (long round = 0; round < rounds; round++)
        value = value * 6364136223846793005U + round;
}

/* For a race with a timer that counts CPU time, which a sleep would never set off. */
static inline void race_busy_window(long milliseconds)
{
    if (__builtin_expect(race_widened, false))
        race_work(milliseconds * 1000000);
}

static inline pthread_t race_start(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, body, argument) != 0)
        abort();
    return thread;
}
