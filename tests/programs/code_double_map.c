/* One memfd mapped twice: code is written through one view and run through the other. */
#include "code.h"

int main(void)
{
    int fd = memfd_create("code", 0);
    CHECK_OK(ftruncate(fd, (off_t)PAGE));
    uint8_t *early_writer = map(PAGE, PROT_RW, MAP_SHARED, fd);
    uint8_t *runner = map(PAGE, PROT_RX, MAP_SHARED, fd);
    for (uint32_t i = 0; i < 20; i++) {
        emit_function(early_writer, i);
        CHECK_EQ(call(runner), i);
    }
    uint8_t *late_writer = map(PAGE, PROT_RW, MAP_SHARED, fd);
    CHECK_OK(close(fd));
    emit_function(late_writer, 100);
    CHECK_EQ(call(runner), 100);
    return passed("doubly mapped code changes through its other view");
}
