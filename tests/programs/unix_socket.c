/* A descriptor travels over a unix socket, and the file behind it can be mapped on arrival. */
#include "check.h"

#include <sys/socket.h>

struct envelope {
    struct msghdr header;
    struct iovec vector;
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static struct cmsghdr *prepare(struct envelope *envelope)
{
    envelope->vector = (struct iovec){&envelope->byte, 1};
    envelope->header = (struct msghdr){.msg_iov = &envelope->vector,
                                       .msg_iovlen = 1,
                                       .msg_control = envelope->control,
                                       .msg_controllen = sizeof envelope->control};
    return (struct cmsghdr *)envelope->control;
}

int main(void)
{
    struct envelope envelope = {0};
    struct cmsghdr *control = prepare(&envelope);
    int ends[2];
    int fd = -1;
    CHECK_OK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    pid_t child = start_child();
    if (child == 0) {
        fd = create_file("passed", 0);
        send_text(fd, "contents");
        control->cmsg_len = CMSG_LEN(sizeof fd);
        control->cmsg_level = SOL_SOCKET;
        control->cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(control), &fd, sizeof fd);
        CHECK_EQ(sendmsg(ends[1], &envelope.header, 0), 1);
        return 0;
    }
    CHECK_EQ(recvmsg(ends[0], &envelope.header, 0), 1);
    CHECK_EQ(control->cmsg_type, SCM_RIGHTS);
    memcpy(&fd, CMSG_DATA(control), sizeof fd);
    CHECK_OK(strcmp(map(PAGE, PROT_READ, MAP_PRIVATE, fd), "contents"));
    expect_exit(child, 0);
    return passed("SCM_RIGHTS passes a descriptor");
}
