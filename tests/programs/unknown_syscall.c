/* A system call that no kernel has, and so no table. */
#include "check.h"

enum { UNKNOWN_SYSCALL = 999 };

int main(void)
{
    CHECK_FAILS(syscall(UNKNOWN_SYSCALL), ENOSYS);
    return passed("an unknown system call fails with ENOSYS");
}
