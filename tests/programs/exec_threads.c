/* A thread other than the first execs while others spin and block. The new image is alone, under
 * the process's id, with the mask and ignored signals kept and the handlers gone. */
#include "check.h"

static void *spin(void *unused)
{
    static atomic_bool never;
    while (!never)
        continue;
    return unused;
}

static void *exec_self(void *unused)
{
    char id[16];
    snprintf(id, sizeof id, "%d", getpid());
    mask_signal(SIG_BLOCK, SIGHUP);
    CHECK_OK(execl("/proc/self/exe", "exec_threads", id, (char *)NULL));
    return unused;
}

static int after_exec(const char *id)
{
    sigset_t mask;
    CHECK_EQ(getpid(), strtol(id, NULL, 10));
    CHECK_EQ(gettid(), getpid());
    CHECK_EQ(read_number("/proc/self/status", "Threads:"), 1);
    CHECK(signal(SIGUSR1, SIG_DFL) == SIG_DFL);
    CHECK(signal(SIGUSR2, SIG_DFL) == SIG_IGN);
    CHECK_OK(pthread_sigmask(SIG_BLOCK, NULL, &mask));
    CHECK(sigismember(&mask, SIGHUP));
    return passed("exec from one of several threads");
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return after_exec(argv[1]);
    on_signal(SIGUSR1, count_signal, 0);
    CHECK(signal(SIGUSR2, SIG_IGN) != SIG_ERR);
    start_thread(spin, NULL);
    start_thread(exec_self, NULL);
    pause_forever();
}
