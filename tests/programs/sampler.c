/* OpenJ9's JIT sampler wakes every 2 ms and reads other threads' CPU clocks. A busy thread's clock
 * advances and a blocked one's does not. */
#include "check.h"

#include <semaphore.h>

static atomic_bool finished;
static sem_t release;

static void *work(void *unused)
{
    while (!finished)
        continue;
    return unused;
}

static void *rest(void *unused)
{
    CHECK_OK(sem_wait(&release));
    return unused;
}

static int64_t cpu_time(pthread_t thread)
{
    clockid_t clock;
    CHECK_OK(pthread_getcpuclockid(thread, &clock));
    return now(clock);
}

int main(void)
{
    CHECK_OK(sem_init(&release, 0, 0));
    CHECK_OK(pthread_setname_np(pthread_self(), "JIT Sampler"));
    pthread_t resting = start_thread(rest, NULL);
    pthread_t busy = start_thread(work, NULL);
    for (int64_t last = 0; last < 100 * MILLISECOND;) {
        sleep_for(2 * MILLISECOND);
        int64_t sample = cpu_time(busy);
        CHECK(sample >= last);
        last = sample;
        SAY("busy %" PRId64 " resting %" PRId64, sample, cpu_time(resting));
    }
    CHECK(cpu_time(resting) < cpu_time(busy));
    CHECK(now(CLOCK_PROCESS_CPUTIME_ID) >= 100 * MILLISECOND);
    finished = true;
    CHECK_OK(sem_post(&release));
    join_thread(busy);
    join_thread(resting);
    return passed("a sampler reads other threads' CPU clocks");
}
