/* One thread spins for a flag. With an argument, another sets it after that many milliseconds. */
#include "check.h"

static atomic_int flag;

static void *spin(void *unused)
{
    while (!flag)
        continue;
    return unused;
}

int main(int count, char **arguments)
{
    pthread_t spinner = start_thread(spin, NULL);
    if (count > 1) {
        sleep_for(atoi(arguments[1]) * MILLISECOND);
        flag = 1;
    }
    join_thread(spinner);
    return passed("the spin ended");
}
