/* OpenJ9's thread dump: count /proc/self/task, then queue one SIGRTMIN for each other thread. Each
 * handler holds its thread until all have arrived, so an extra task or a lost signal hangs it. */
#include "check.h"

#include <dirent.h>

enum { THREADS = 5 };

static atomic_int payloads;

static void report_in(int number, siginfo_t *info, void *context)
{
    CHECK_EQ(info->si_code, SI_QUEUE);
    CHECK_EQ(info->si_pid, getpid());
    payloads |= info->si_value.sival_int;
    count_signal(number, info, context);
    wait_for_value(signal_count(number), THREADS);
}

static void *wait_for_dump(void *unused)
{
    sigset_t none;
    sigemptyset(&none);
    CHECK_FAILS(sigsuspend(&none), EINTR);
    return unused;
}

static int count_other_tasks(void)
{
    int others = 0;
    DIR *tasks = opendir("/proc/self/task");
    CHECK(tasks != NULL);
    for (const struct dirent *entry; (entry = readdir(tasks)) != NULL;) {
        pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
        if (id != 0 && id != gettid()) {
            CHECK_OK(tgkill(getpid(), id, 0));
            others++;
        }
    }
    CHECK_OK(closedir(tasks));
    return others;
}

int main(void)
{
    pthread_t threads[THREADS];
    on_signal(SIGRTMIN, report_in, 0);
    mask_signal(SIG_BLOCK, SIGRTMIN);
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(wait_for_dump, NULL);
    CHECK_EQ(count_other_tasks(), THREADS);
    for (int i = 0; i < THREADS; i++)
        CHECK_OK(sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_int = 1 << i}));
    for (int i = 0; i < THREADS; i++)
        join_thread(threads[i]);
    CHECK_EQ(payloads, (1 << THREADS) - 1);
    return passed("each thread takes one queued signal");
}
