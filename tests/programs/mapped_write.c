/* A shared mapping and its file are one: write() shows in memory, from any process and descriptor,
 * and stores show in read() and in other mappings. */
#include "check.h"

int main(void)
{
    int fd = create_file("mapped", PAGE);
    char *memory = map(PAGE, PROT_RW, MAP_SHARED, fd);
    const char *view = map(PAGE, PROT_READ, MAP_SHARED, fd);
    send_text(fd, "one");
    CHECK_OK(strcmp(memory, "one"));
    CHECK_EQ(pwrite(fd, "two", 3, 100), 3);
    CHECK_OK(strcmp(memory + 100, "two"));

    pid_t child = start_child();
    if (child == 0) {
        send_text(open("mapped", O_WRONLY), "three");
        return 0;
    }
    expect_exit(child, 0);
    CHECK_OK(strcmp(memory, "three"));

    memory[0] = 'T';
    CHECK_OK(msync(memory, PAGE, MS_SYNC));
    CHECK_OK(strcmp(view, "Three"));
    expect_text(open("mapped", O_RDONLY), "Three");
    return passed("write() and a shared mapping agree");
}
