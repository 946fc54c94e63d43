/* A large write to a pipe blocks for its reader, and a non-blocking one comes back short. */
#include "stream.h"

int main(void)
{
    int ends[2];
    CHECK_OK(pipe(ends));
    pid_t child = start_child();
    if (child == 0) {
        send_stream(ends[1]);
        return 0;
    }
    CHECK_OK(close(ends[1]));
    receive_stream(ends[0]);
    CHECK_EQ(fcntl(ends[0], F_GETFL) & O_NONBLOCK, 0);
    expect_exit(child, 0);

    uint8_t *bytes = map(STREAM_SIZE, PROT_RW, MAP_PRIVATE, -1);
    CHECK_OK(pipe2(ends, O_NONBLOCK));
    CHECK_FAILS(read(ends[0], bytes, 1), EAGAIN);
    CHECK_EQ(write(ends[1], bytes, STREAM_SIZE), fcntl(ends[1], F_GETPIPE_SZ));
    CHECK_FAILS(write(ends[1], bytes, 1), EAGAIN);
    return passed("pipes carry large writes");
}
