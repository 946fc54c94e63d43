/* A timer is armed before the state that its handler uses exists. The interval nearly always hides
 * it.
 *
 * Depth 1: the first alarm comes before the statistics are allocated. SIGSEGV in the handler. */
#include "race.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>

struct statistics {
    atomic_int alarms;
};

static struct statistics *_Atomic statistics;

static void on_alarm(int number)
{
    (void)number;
    statistics->alarms++;
}

int main(void)
{
    struct itimerval every_10_ms = {{0, 10000}, {0, 10000}};
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    setitimer(ITIMER_REAL, &every_10_ms, NULL);
    race_window(100);
    statistics = calloc(1, sizeof(struct statistics));
    while (statistics->alarms == 0)
        race_sleep(4);
    return 0;
}
