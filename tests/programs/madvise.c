/* MADV_DONTNEED zeroes private memory, reverts a private file mapping, and spares shared memory. */
#include "check.h"

static char after_discarding(int flags, int fd)
{
    char *memory = map(2 * PAGE, PROT_RW, flags, fd);
    memory[0] = memory[PAGE] = 'm';
    CHECK_OK(madvise(memory, PAGE, MADV_DONTNEED));
    CHECK_EQ(memory[PAGE], 'm');
    return memory[0];
}

int main(void)
{
    int fd = create_file("mapped", 2 * PAGE);
    send_text(fd, "f");
    CHECK_EQ(after_discarding(MAP_PRIVATE, -1), 0);
    CHECK_EQ(after_discarding(MAP_SHARED, -1), 'm');
    CHECK_EQ(after_discarding(MAP_PRIVATE, fd), 'f');
    return passed("MADV_DONTNEED discards private pages");
}
