/* OpenJ9 does not die of its crashes: the handler prints a report, writes a dump and exits 255. */
#include "check.h"

static volatile int *volatile bad_pointer = (int *)16;

static void report(int number, siginfo_t *info, void *context)
{
    (void)context;
    dprintf(STDERR_FILENO, "Unhandled exception: signal %d at %p\n", number, info->si_addr);
    send_text(create_file("crash.dump", 0), "dump\n");
    _exit(255);
}

static void *crash(void *unused)
{
    *bad_pointer = 1;
    return unused;
}

int main(void)
{
    on_signal(SIGSEGV, report, 0);
    join_thread(start_thread(crash, NULL));
    return 0;
}
