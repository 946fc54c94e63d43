/* /proc knows processes and threads by the same ids as the system calls. */
#include "check.h"

static void expect_link(const char *path, const char *expected)
{
    char target[64] = {0};
    CHECK(readlink(path, target, sizeof target - 1) > 0);
    CHECK_OK(strcmp(target, expected));
}

static void *check_own_ids(void *unused)
{
    char path[64];
    snprintf(path, sizeof path, "%d", getpid());
    expect_link("/proc/self", path);
    snprintf(path, sizeof path, "%d/task/%d", getpid(), gettid());
    expect_link("/proc/thread-self", path);
    CHECK_EQ(read_number("/proc/self/stat", ""), getpid());
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", gettid());
    CHECK_EQ(read_number(path, ""), gettid());
    snprintf(path, sizeof path, "/proc/%d/task/%d/status", getpid(), gettid());
    CHECK_EQ(read_number(path, "Pid:"), gettid());
    CHECK_EQ(read_number(path, "Tgid:"), getpid());
    return unused;
}

int main(void)
{
    char path[64];
    check_own_ids(NULL);
    join_thread(start_thread(check_own_ids, NULL));
    pid_t child = start_child();
    if (child == 0)
        pause_forever();
    snprintf(path, sizeof path, "/proc/%d/status", child);
    CHECK_EQ(read_number(path, "PPid:"), getpid());
    CHECK_OK(kill(child, SIGKILL));
    expect_killed(child, SIGKILL);
    CHECK_FAILS(access(path, F_OK), ENOENT);
    SAY("pid %d", getpid());
    return passed("/proc agrees on ids");
}
