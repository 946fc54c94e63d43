/* SCM_CREDENTIALS names a process by the id that getpid gives, in both directions. */
#include "check.h"

#include <sys/socket.h>

int main(void)
{
    int ends[2];
    CHECK_OK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends));
    CHECK_OK(setsockopt(ends[1], SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)));
    struct ucred sent = {getpid(), getuid(), getgid()};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof sent)] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    struct cmsghdr *part = CMSG_FIRSTHDR(&message);
    *part = (struct cmsghdr){CMSG_LEN(sizeof sent), SOL_SOCKET, SCM_CREDENTIALS};
    memcpy(CMSG_DATA(part), &sent, sizeof sent);
    CHECK_EQ(sendmsg(ends[0], &message, 0), 1);
    memset(control, 0, sizeof control);
    CHECK_EQ(recvmsg(ends[1], &message, 0), 1);
    CHECK_OK(memcmp(CMSG_DATA(part), &sent, sizeof sent));
    return passed("credentials hold the program's ids");
}
