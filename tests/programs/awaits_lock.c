/* Waits for a lock on the named file, beside a timeout that must not go off meanwhile. */
#include "check.h"

#include <sys/file.h>

static void *give_up(void *unused)
{
    sleep_for(3600 * SECOND);
    _exit(1);
    return unused;
}

int main(int count, char **arguments)
{
    CHECK_EQ(count, 2);
    int fd = open(arguments[1], O_RDONLY);
    start_thread(give_up, NULL);
    CHECK_FAILS(flock(fd, LOCK_EX | LOCK_NB), EWOULDBLOCK);
    SAY("%s", "waiting");
    CHECK_OK(flock(fd, LOCK_EX));
    return passed("the lock came before the timeout");
}
