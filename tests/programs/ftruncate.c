/* A shared mapping follows its file's length: SIGBUS past the end, zeros where it has grown again.
 */
#include "check.h"

static int fd;

static void grow_file(int number, siginfo_t *info, void *context)
{
    CHECK_OK(ftruncate(fd, (off_t)(2 * PAGE)));
    count_signal(number, info, context);
}

int main(void)
{
    fd = create_file("mapped", PAGE);
    volatile uint8_t *memory = map(2 * PAGE, PROT_RW, MAP_SHARED, fd);
    on_signal(SIGBUS, grow_file, 0);
    memory[0] = memory[100] = 1;
    memory[PAGE] = 1;
    CHECK_EQ(*signal_count(SIGBUS), 1);
    CHECK_OK(ftruncate(fd, 50));
    CHECK_EQ(memory[0], 1);
    CHECK_EQ(memory[100], 0);
    CHECK_EQ(memory[PAGE], 0);
    CHECK_EQ(*signal_count(SIGBUS), 2);
    return passed("a mapping follows ftruncate");
}
