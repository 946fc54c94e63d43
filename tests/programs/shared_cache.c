/* OpenJ9's shared class cache: processes map one file, and under an fcntl lock run the code in it
 * and replace it. The file outlives them, so a second run starts from the first one's code. */
#include "code.h"

enum { UPDATES = 50 };

static void set_lock(int fd, short type)
{
    CHECK_OK(fcntl(fd, F_SETLKW, &(struct flock){.l_type = type, .l_len = 1}));
}

/* Adds `count` to what the cached function returns, and gives the last value. */
static uint32_t update_cache(int count)
{
    int fd = open("cache", O_RDWR | O_CREAT, 0600);
    CHECK_OK(ftruncate(fd, (off_t)PAGE));
    uint8_t *code = map(PAGE, PROT_RWX, MAP_SHARED, fd);
    if (*(const uint64_t *)code == 0)
        emit_function(code, 0);
    for (int i = 0; i < count; i++) {
        set_lock(fd, F_WRLCK);
        uint32_t value = call(code);
        sched_yield();
        emit_function(code, value + 1);
        set_lock(fd, F_UNLCK);
        sched_yield();
    }
    set_lock(fd, F_RDLCK);
    uint32_t value = call(code);
    CHECK_OK(munmap(code, PAGE));
    CHECK_OK(close(fd));
    return value;
}

int main(void)
{
    uint32_t before = update_cache(0);
    pid_t child = start_child();
    update_cache(UPDATES);
    if (child == 0)
        return 0;
    expect_exit(child, 0);
    CHECK_EQ(update_cache(0), before + 2 * UPDATES);
    SAY("cache began at %" PRIu32, before);
    return passed("two processes share code in a locked file");
}
