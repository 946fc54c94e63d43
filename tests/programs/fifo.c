/* Opening a FIFO blocks until the other end is opened, whichever end comes first. */
#include "check.h"

#include <sys/stat.h>

static void talk(int64_t writer_delay, int64_t reader_delay)
{
    pid_t child = start_child();
    if (child == 0) {
        sleep_for(writer_delay);
        send_text(open("fifo", O_WRONLY), "hello");
        exit(0);
    }
    sleep_for(reader_delay);
    int fd = open("fifo", O_RDONLY);
    char byte = 0;
    expect_text(fd, "hello");
    CHECK_EQ(read(fd, &byte, 1), 0);
    CHECK_OK(close(fd));
    expect_exit(child, 0);
}

int main(void)
{
    CHECK_OK(mkfifo("fifo", 0600));
    CHECK_FAILS(open("fifo", O_WRONLY | O_NONBLOCK), ENXIO);
    talk(20 * MILLISECOND, 0);
    talk(0, 20 * MILLISECOND);
    return passed("the ends of a FIFO wait for each other");
}
