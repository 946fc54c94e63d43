/* A blocked read goes on with its file when another thread closes the descriptor, as Java's
 * Process.destroy does, and takes nothing from the next file to get that number. */
#include "check.h"

static int old[2];

static void *receive(void *unused)
{
    expect_text(old[0], "old");
    return unused;
}

int main(void)
{
    int new[2];
    CHECK_OK(pipe(old));
    pthread_t thread = start_thread(receive, NULL);
    sleep_for(50 * MILLISECOND);
    CHECK_OK(close(old[0]));
    CHECK_OK(pipe(new));
    CHECK_EQ(new[0], old[0]);
    send_text(new[1], "new");
    send_text(old[1], "old");
    join_thread(thread);
    expect_text(new[0], "new");

    on_signal(SIGPIPE, count_signal, 0);
    CHECK_FAILS(write(old[1], "", 1), EPIPE);
    return passed("a blocked call keeps its file");
}
