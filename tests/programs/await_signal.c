/* Says "ready", then waits for a signal from outside: blocked, or with an argument, spinning. It
 * prints the signal's number and exits 3. */
#include "check.h"

static void report(int number, siginfo_t *info, void *context)
{
    (void)info;
    (void)context;
    SAY("signal %d", number);
    _exit(3);
}

int main(int argc, char **argv)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGABRT, SIGUSR1, SIGTERM, SIGXCPU};
    static atomic_bool never;
    (void)argv;
    for (size_t i = 0; i < COUNT(numbers); i++)
        on_signal(numbers[i], report, 0);
    SAY("%s", "ready");
    while (argc > 1 && !never)
        continue;
    pause_forever();
}
