/* A memfd cannot be sealed against writes while it is mapped for writing. */
#include "check.h"

int main(void)
{
    int fd = memfd_create("sealed", MFD_ALLOW_SEALING);
    CHECK_OK(ftruncate(fd, (off_t)PAGE));
    char *memory = map(PAGE, PROT_RW, MAP_SHARED, fd);
    map(PAGE, PROT_READ, MAP_PRIVATE, fd);
    memcpy(memory, "kept", sizeof "kept");
    CHECK_FAILS(fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE), EBUSY);
    CHECK_OK(munmap(memory, PAGE));
    CHECK_OK(fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE));
    expect_text(fd, "kept");
    return passed("a writable mapping holds off a seal");
}
