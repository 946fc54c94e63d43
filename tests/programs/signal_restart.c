/* A handler ends a blocked read with EINTR, unless it has SA_RESTART. */
#include "check.h"

static int ends[2];

static void write_on_third(int number, siginfo_t *info, void *context)
{
    count_signal(number, info, context);
    if (*signal_count(number) == 3)
        send_text(ends[1], "data");
}

int main(void)
{
    char byte = 0;
    CHECK_OK(pipe(ends));
    on_signal(SIGALRM, write_on_third, SA_RESTART);
    repeat_timer(ITIMER_REAL, 5);
    expect_text(ends[0], "data");
    on_signal(SIGALRM, count_signal, 0);
    CHECK_FAILS(read(ends[0], &byte, 1), EINTR);
    repeat_timer(ITIMER_REAL, 0);
    return passed("SA_RESTART decides whether a read is interrupted");
}
