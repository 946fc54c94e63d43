/* A signal to a process group reaches its members and nobody else. */
#include "check.h"

/* Group 0 makes the child the leader of a new one. */
static pid_t start_member(pid_t group)
{
    pid_t child = start_child();
    if (child == 0)
        pause_forever();
    CHECK_OK(setpgid(child, group));
    return child;
}

int main(void)
{
    pid_t leader = start_member(0);
    pid_t member = start_member(leader);
    pid_t outsider = start_member(0);
    CHECK_EQ(getpgid(member), leader);
    CHECK_OK(kill(-leader, SIGTERM));
    expect_killed(leader, SIGTERM);
    expect_killed(member, SIGTERM);
    CHECK_FAILS(kill(-leader, 0), ESRCH);
    CHECK_OK(kill(outsider, SIGUSR1));
    expect_killed(outsider, SIGUSR1);

    pid_t daemon = start_child();
    if (daemon == 0) {
        CHECK_EQ(setsid(), getpid());
        CHECK_EQ(getsid(0), getpid());
        CHECK_EQ(getpgrp(), getpid());
        return 0;
    }
    expect_exit(daemon, 0);
    return passed("a process group is killed");
}
