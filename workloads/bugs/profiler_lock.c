/* A profiling-timer race: the SIGPROF handler takes the profile's lock, which the thread that it
 * interrupts takes too, between phases, without blocking the signal.
 *
 * Depth 2: the lock is taken before a signal, and the signal comes before the unlock. The thread
 * waits for itself. Hangs. */
#include "race.h"

#include <signal.h>
#include <sys/time.h>

enum { PHASES = 4 };

static pthread_mutex_t profile_lock = PTHREAD_MUTEX_INITIALIZER;
static volatile int phase;
static volatile long samples[PHASES];

static void on_sample(int number)
{
    (void)number;
    pthread_mutex_lock(&profile_lock);
    samples[phase]++;
    pthread_mutex_unlock(&profile_lock);
}

static void begin_phase(int next)
{
    pthread_mutex_lock(&profile_lock);
    race_busy_window(50);
    phase = next;
    samples[next] = 0;
    pthread_mutex_unlock(&profile_lock);
}

int main(void)
{
    struct itimerval every_2_ms = {{0, 2000}, {0, 2000}};
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = on_sample}, NULL);
    setitimer(ITIMER_PROF, &every_2_ms, NULL);
    for (int next = 0; next < PHASES; next++) {
        begin_phase(next);
        race_work(2000000);
    }
    return 0;
}
