/* Blocking TCP and UDP between two recorded processes, on ports that the kernel picks. */
#include "stream.h"

#include <netinet/in.h>
#include <sys/socket.h>

static int bind_loopback(int type, struct sockaddr_in *address)
{
    socklen_t size = sizeof *address;
    int fd = socket(AF_INET, type, 0);
    *address =
        (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    CHECK_OK(bind(fd, (struct sockaddr *)address, size));
    CHECK_OK(getsockname(fd, (struct sockaddr *)address, &size));
    SAY("port %d", ntohs(address->sin_port));
    return fd;
}

static void check_tcp(void)
{
    struct sockaddr_in server;
    int listener = bind_loopback(SOCK_STREAM, &server);
    CHECK_FAILS(connect(socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr *)&server, sizeof server),
                ECONNREFUSED);
    CHECK_OK(listen(listener, 1));
    pid_t child = start_child();
    if (child == 0) {
        int fd = socket(AF_INET, SOCK_STREAM, 0);
        CHECK_OK(connect(fd, (struct sockaddr *)&server, sizeof server));
        send_stream(fd);
        exit(0);
    }
    receive_stream(accept(listener, NULL, NULL));
    expect_exit(child, 0);
}

static void check_udp(void)
{
    struct sockaddr_in to, from, seen = {0};
    socklen_t size = sizeof seen;
    char text[16] = {0};
    int receiver = bind_loopback(SOCK_DGRAM, &to);
    int sender = bind_loopback(SOCK_DGRAM, &from);
    pid_t child = start_child();
    if (child == 0) {
        CHECK_EQ(sendto(sender, "datagram", 8, 0, (struct sockaddr *)&to, sizeof to), 8);
        exit(0);
    }
    /* With MSG_TRUNC the result is larger than what is written. */
    CHECK_EQ(recvfrom(receiver, text, 4, MSG_TRUNC, (struct sockaddr *)&seen, &size), 8);
    CHECK_OK(strcmp(text, "data"));
    CHECK_EQ(seen.sin_port, from.sin_port);
    expect_exit(child, 0);

    struct timeval timeout = {.tv_usec = 5000};
    CHECK_OK(setsockopt(receiver, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout));
    CHECK_FAILS(recv(receiver, text, sizeof text, 0), EAGAIN);
}

int main(void)
{
    check_tcp();
    check_udp();
    return passed("TCP and UDP on loopback");
}
