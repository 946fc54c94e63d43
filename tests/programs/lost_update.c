/* Two threads each add one to a counter, far apart in time. Only a thread that is stopped between
 * its load and its store loses an update. The argument says how the program then fails. */
#include "check.h"

static volatile int counter;

static void *add_one(void *delay)
{
    sleep_for((intptr_t)delay);
    counter = counter + 1;
    return NULL;
}

int main(int count, char **arguments)
{
    const char *way = count > 1 ? arguments[1] : "";
    if (count > 2) /* a file that another run has left would show here */
        CHECK(open(arguments[2], O_WRONLY | O_CREAT | O_EXCL, 0600) >= 0);
    pthread_t other = start_thread(add_one, (void *)MILLISECOND);
    add_one(NULL);
    join_thread(other);
    if (counter == 2)
        return passed("no update was lost");
    SAY("lost an update at %p in <process> %d & \033\xff", (void *)&way, getpid());
    if (strcmp(way, "crash") == 0)
        *(volatile char *)map(PAGE, PROT_NONE, MAP_PRIVATE, -1) = 1;
    if (strcmp(way, "hang") == 0)
        pause_forever();
    return strcmp(way, "exit") == 0 ? 3 : 0;
}
