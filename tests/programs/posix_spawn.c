/* posix_spawn passes descriptors, arguments and environment, and reports an exec that fails. */
#include "check.h"

#include <spawn.h>

int main(void)
{
    char *arguments[] = {"sh", "-c", "printf '%s,%s' \"$0\" \"$WORD\"; exit 5", "a \"b\"", NULL};
    char *environment[] = {"WORD=c d", NULL};
    posix_spawn_file_actions_t actions;
    pid_t child = 0;
    int ends[2];
    CHECK_OK(pipe2(ends, O_CLOEXEC));
    CHECK_OK(posix_spawn_file_actions_init(&actions));
    CHECK_OK(posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO));
    CHECK_OK(posix_spawn(&child, "/bin/sh", &actions, NULL, arguments, environment));
    expect_exit(child, 5);
    expect_text(ends[0], "a \"b\",c d");
    CHECK_EQ(posix_spawn(&child, "./missing", NULL, NULL, arguments, environment), ENOENT);
    return passed("posix_spawn starts a program");
}
