/* A tree of processes, each with its own memory and its parent's handlers. The order of their lines
 * is up to the schedule. */
#include "check.h"

static int depth;

static void branch(void)
{
    pid_t self = getpid();
    pid_t children[2];
    int own_depth = depth;
    for (size_t i = 0; i < COUNT(children); i++) {
        children[i] = start_child();
        if (children[i] == 0) {
            CHECK_EQ(getppid(), self);
            CHECK_OK(raise(SIGUSR1));
            CHECK_EQ(*signal_count(SIGUSR1), ++depth);
            SAY("process %d at depth %d", getpid(), depth);
            if (depth < 3)
                branch();
            exit(depth);
        }
    }
    for (size_t i = 0; i < COUNT(children); i++)
        expect_exit(children[i], own_depth + 1);
    CHECK_EQ(depth, own_depth);
}

int main(void)
{
    on_signal(SIGUSR1, count_signal, 0);
    branch();
    return passed("fork copies memory and handlers");
}
