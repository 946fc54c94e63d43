/* A transfer far larger than any kernel buffer. The one write must block until all of it is taken,
 * and not come back short. */
#ifndef TESTS_PROGRAMS_STREAM_H
#define TESTS_PROGRAMS_STREAM_H

#include "check.h"

enum { STREAM_SIZE = 6 << 20, STREAM_PERIOD = 251 };

static inline void send_stream(int fd)
{
    uint8_t *bytes = map(STREAM_SIZE, PROT_RW, MAP_PRIVATE, -1);
    for (size_t i = 0; i < STREAM_SIZE; i++)
        bytes[i] = i % STREAM_PERIOD;
    CHECK_EQ(write(fd, bytes, STREAM_SIZE), STREAM_SIZE);
    CHECK_OK(close(fd));
}

static inline void receive_stream(int fd)
{
    uint8_t bytes[50000];
    size_t total = 0;
    for (ssize_t size; (size = read(fd, bytes, sizeof bytes)) != 0;) {
        CHECK(size > 0);
        for (ssize_t i = 0; i < size; i++)
            CHECK_EQ(bytes[i], total++ % STREAM_PERIOD);
    }
    CHECK_EQ(total, STREAM_SIZE);
}

#endif
