/* wait4 and waitid: polling, peeking, choosing a child, and having none. */
#include "check.h"

#include <sys/resource.h>

int main(void)
{
    struct rusage usage;
    siginfo_t info = {0};
    int status = 0;
    pid_t lasting = start_child();
    if (lasting == 0)
        pause_forever();
    CHECK_EQ(wait4(-1, &status, WNOHANG, NULL), 0);

    pid_t brief = start_child();
    if (brief == 0)
        return 9;
    CHECK_OK(waitid(P_ALL, 0, &info, WEXITED | WNOWAIT));
    CHECK_EQ(info.si_pid, brief);
    CHECK_EQ(info.si_code, CLD_EXITED);
    CHECK_EQ(info.si_status, 9);
    CHECK_EQ(wait4(lasting, &status, WNOHANG, NULL), 0);
    CHECK_EQ(wait4(-1, &status, 0, &usage), brief);
    CHECK_EQ(status, W_EXITCODE(9, 0));
    SAY("child used %ld us", usage.ru_utime.tv_usec);

    CHECK_OK(kill(lasting, SIGKILL));
    CHECK_OK(waitid(P_PID, lasting, &info, WEXITED));
    CHECK_EQ(info.si_code, CLD_KILLED);
    CHECK_EQ(info.si_status, SIGKILL);
    CHECK_FAILS(wait4(-1, &status, 0, NULL), ECHILD);
    return passed("wait4 and waitid");
}
