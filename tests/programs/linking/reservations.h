/* A store-conditional fails if another thread has run since its load-linked, and not otherwise. */
#ifndef TESTS_PROGRAMS_RESERVATIONS_H
#define TESTS_PROGRAMS_RESERVATIONS_H

#include "machine.h"

static uint64_t word;
static atomic_int turns;

static void *take_turns(void *unused)
{
    for (;; turns++)
        sched_yield();
    return unused;
}

static inline int check_reservations(void)
{
    for (uint64_t i = 0; i < 1000000; i++)
        CHECK(store_conditional(&word, load_linked(&word) + 1));
    CHECK_EQ(word, 1000000);
    CHECK(!store_conditional(&word, 0));

    start_thread(take_turns, NULL);
    for (int round = 0; round < 3; round++) {
        uint64_t value = load_linked(&word);
        for (int seen = turns; turns == seen;)
            continue;
        CHECK(!store_conditional(&word, value + 1));
    }
    CHECK_EQ(word, 1000000);
    return passed("a reservation is lost only to another thread");
}

#endif
