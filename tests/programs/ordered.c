/* Prints the order in which two threads took their three steps each. Left alone, the first takes
 * all of its own before the second wakes. With an argument, the second ends by waiting for ever. */
#include "check.h"

#include <sys/prctl.h>

static char order[8];
static volatile int taken;
static bool lingers;

__attribute__((noipa)) static void take_step(char letter)
{
    order[taken++] = letter;
}

static void *work(void *letter)
{
    bool is_first = (intptr_t)letter == 'a';
    prctl(PR_SET_NAME, is_first ? "first worker" : "until");
    sleep_for(is_first ? MILLISECOND : 50 * MILLISECOND);
    for (int i = 0; i < 3; i++)
        take_step((char)(intptr_t)letter);
    if (lingers && !is_first)
        pause_forever();
    return NULL;
}

int main(int count, char **arguments)
{
    (void)arguments;
    lingers = count > 1;
    pthread_t first = start_thread(work, (void *)'a');
    pthread_t second = start_thread(work, (void *)'b');
    join_thread(first);
    if (!lingers)
        join_thread(second);
    SAY("%s", order);
    return 0;
}
