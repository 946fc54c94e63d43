/* Monitors that never block: threads pass a turn around and wait for it by spinning, with nothing,
 * `pause` or sched_yield in the loop. With one thread running at a time, each must give way. */
#include "../check.h"

enum { THREADS = 3 };
enum wait_style { BARE, PAUSE, YIELD, STYLES };

/* A bare spin costs a whole time slice a turn. */
static const int rounds[STYLES] = {[BARE] = 5, [PAUSE] = 50, [YIELD] = 200};
static enum wait_style style;
static atomic_int turn;
static atomic_long spins;

static void *take_turns(void *index)
{
    for (int round = 0; round < rounds[style]; round++) {
        while (turn % THREADS != (intptr_t)index) {
            spins++;
            if (style == PAUSE)
                __builtin_ia32_pause();
            else if (style == YIELD)
                sched_yield();
        }
        turn++;
    }
    return NULL;
}

int main(void)
{
    for (style = BARE; style < STYLES; style++) {
        pthread_t threads[THREADS];
        turn = 0;
        for (intptr_t i = 0; i < THREADS; i++)
            threads[i] = start_thread(take_turns, (void *)i);
        for (int i = 0; i < THREADS; i++)
            join_thread(threads[i]);
        CHECK_EQ(turn, THREADS * rounds[style]);
        SAY("%ld spins so far", (long)spins);
    }
    return passed("spinning threads give way");
}
