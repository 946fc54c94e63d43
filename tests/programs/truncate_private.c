/* Truncating a file takes away even the pages that a private mapping has written. */
#include "check.h"

int main(void)
{
    int fd = create_file("data", PAGE);
    volatile int *private = map(PAGE, PROT_RW, MAP_PRIVATE, fd);
    for (int round = 0; round < 100; round++) {
        CHECK_EQ((*private)++, round % 20);
        getppid();
        if (round % 20 == 19) {
            CHECK_OK(ftruncate(fd, 0));
            CHECK_OK(ftruncate(fd, (off_t)PAGE));
        }
    }
    return passed("truncation reaches private pages");
}
