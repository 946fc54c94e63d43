/* The first thread's stack grows on demand, also when a system call or a signal frame is the first
 * to touch it, and lies where /proc/self/maps says: JVMs look it up there. */
#include "check.h"

enum { FRAME_SIZE = 64 << 10, DEPTH = 48 };

static int zeros;

static int descend(int depth)
{
    uint8_t frame[FRAME_SIZE];
    CHECK_EQ(read(zeros, frame, 16), 16);
    CHECK_OK(raise(SIGUSR1));
    int below = depth > 1 ? descend(depth - 1) : 0;
    return below + frame[0] + 1;
}

int main(void)
{
    pthread_attr_t attributes;
    void *base = NULL;
    size_t size = 0;
    zeros = open("/dev/zero", O_RDONLY);
    on_signal(SIGUSR1, count_signal, 0);
    CHECK_EQ(descend(DEPTH), DEPTH);
    CHECK_EQ(*signal_count(SIGUSR1), DEPTH);
    CHECK_OK(pthread_getattr_np(pthread_self(), &attributes));
    CHECK_OK(pthread_attr_getstack(&attributes, &base, &size));
    CHECK((uintptr_t)&attributes - (uintptr_t)base < size);
    CHECK(size >= (size_t)DEPTH * FRAME_SIZE);
    return passed("the stack grows");
}
