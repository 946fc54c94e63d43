/* Two processes take turns through a futex in shared memory. The child has moved its mapping, so
 * the word has a different address in each. */
#include "check.h"

#include <linux/futex.h>

enum { TURNS = 200 };

static void take_turns(atomic_int *turn, int first)
{
    for (int mine = first; mine < TURNS; mine += 2) {
        for (int seen; (seen = *turn) != mine;)
            CHECK(syscall(SYS_futex, turn, FUTEX_WAIT, seen, NULL) == 0 || errno == EAGAIN);
        ++*turn;
        CHECK(syscall(SYS_futex, turn, FUTEX_WAKE, 1) >= 0);
    }
}

int main(void)
{
    atomic_int *turn = map(PAGE, PROT_RW, MAP_SHARED, -1);
    pid_t child = start_child();
    if (child == 0) {
        atomic_int *moved = map(PAGE, PROT_NONE, MAP_PRIVATE, -1);
        CHECK_EQ(mremap(turn, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, moved), moved);
        take_turns(moved, 1);
        return 0;
    }
    take_turns(turn, 0);
    expect_exit(child, 0);
    CHECK_EQ(*turn, TURNS);
    return passed("a futex works across processes");
}
