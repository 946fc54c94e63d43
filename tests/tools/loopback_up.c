/* Brings up the loopback interface of a guest, which has no other program that can. */
#include "base/base.h"

#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

int main(void)
{
    int any = (int)must(socket(AF_INET, SOCK_DGRAM, 0), "create a socket");
    must(ioctl(any, SIOCSIFFLAGS, &(struct ifreq){.ifr_name = "lo", .ifr_flags = IFF_UP}),
         "bring up the loopback interface");
    return 0;
}
