/* Maps a library, which Reprise borrows from its store, and then changes the file. */
#include "check.h"

int main(int count, char **arguments)
{
    CHECK_EQ(count, 2);
    int fd = open(arguments[1], O_RDONLY);
    const char *shared = map(3 * PAGE, PROT_READ, MAP_SHARED, fd);
    char *private = map(3 * PAGE, PROT_RW, MAP_PRIVATE, fd);
    SAY("found %.3s", shared + 2 * PAGE);
    private[PAGE] = 'p';
    CHECK_OK(mprotect(private, 3 * PAGE, PROT_NONE));

    int writer = open(arguments[1], O_WRONLY);
    CHECK_EQ(pwrite(writer, "new", 3, (off_t)PAGE), 3);
    CHECK_EQ(pwrite(writer, "new", 3, (off_t)(2 * PAGE)), 3);
    CHECK_FAILS(write(writer, private, 1), EFAULT);
    CHECK_OK(mprotect(private, 3 * PAGE, PROT_READ));
    CHECK_OK(memcmp(shared + PAGE, "new", 3));
    CHECK_EQ(private[PAGE], 'p');
    CHECK_OK(memcmp(private + 2 * PAGE, "new", 3));
    return passed("a borrowed file can change");
}
