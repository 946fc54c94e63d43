/* flock and fcntl locks block another process until they are released, and name their holder. */
#include "check.h"

#include <sys/file.h>

enum { CHILD_WAITS_FOR_FLOCK = 1, FLOCK_RELEASED, CHILD_WAITS_FOR_RECORD, RECORD_RELEASED };

static atomic_int *step;

static void contend(void)
{
    struct flock lock = {.l_type = F_WRLCK};
    int fd = open("lock", O_RDWR);
    CHECK_FAILS(flock(fd, LOCK_EX | LOCK_NB), EWOULDBLOCK);
    *step = CHILD_WAITS_FOR_FLOCK;
    CHECK_OK(flock(fd, LOCK_EX));
    CHECK_EQ(*step, FLOCK_RELEASED);

    CHECK_FAILS(fcntl(fd, F_SETLK, &lock), EAGAIN);
    CHECK_OK(fcntl(fd, F_GETLK, &lock));
    CHECK_EQ(lock.l_pid, getppid());
    *step = CHILD_WAITS_FOR_RECORD;
    CHECK_OK(fcntl(fd, F_SETLKW, &lock));
    CHECK_EQ(*step, RECORD_RELEASED);
}

static void let_child_block(int waiting, int released)
{
    wait_for_value(step, waiting);
    sleep_for(10 * MILLISECOND);
    *step = released;
}

int main(void)
{
    int fd = create_file("lock", 0);
    step = map(PAGE, PROT_RW, MAP_SHARED, -1);
    CHECK_OK(flock(fd, LOCK_EX));
    CHECK_OK(fcntl(fd, F_SETLK, &(struct flock){.l_type = F_WRLCK}));
    pid_t child = start_child();
    if (child == 0) {
        contend();
        return 0;
    }
    let_child_block(CHILD_WAITS_FOR_FLOCK, FLOCK_RELEASED);
    CHECK_OK(flock(fd, LOCK_UN));
    let_child_block(CHILD_WAITS_FOR_RECORD, RECORD_RELEASED);
    CHECK_OK(fcntl(fd, F_SETLK, &(struct flock){.l_type = F_UNLCK}));
    expect_exit(child, 0);
    return passed("file locks block and wake");
}
