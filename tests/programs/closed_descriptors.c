/* No descriptor but the program's own seems to be open, however it asks. */
#include "check.h"

#include <sys/stat.h>

int main(void)
{
    struct stat status;
    closefrom(STDERR_FILENO + 1);
    for (int fd = STDERR_FILENO + 1; fd <= 1024; fd++) {
        CHECK_FAILS(fcntl(fd, F_GETFD), EBADF);
        CHECK_FAILS(fstatat(fd, "", &status, AT_EMPTY_PATH), EBADF);
    }
    return passed("closed descriptors are closed");
}
