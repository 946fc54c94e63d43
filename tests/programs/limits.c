/* A process at its limit of descriptors, or with little address space, still maps files, forks and
 * execs, and sees the limits that it set. */
#include "check.h"

#include <sys/resource.h>

enum { FILES = 16, MEMORY = 1 << 30 };

static void expect_limit(int resource, rlim_t value)
{
    struct rlimit limit;
    CHECK_OK(getrlimit(resource, &limit));
    CHECK_EQ(limit.rlim_cur, value);
    CHECK_EQ(limit.rlim_max, value);
}

int main(int count, char **arguments)
{
    if (count == 1) {
        CHECK_OK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){FILES, FILES}));
        CHECK_OK(setrlimit(RLIMIT_AS, &(struct rlimit){MEMORY, MEMORY}));
    }
    expect_limit(RLIMIT_NOFILE, FILES);
    expect_limit(RLIMIT_AS, MEMORY);
    CHECK(mmap(NULL, MEMORY, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);
    if (count > 1)
        return EXIT_SUCCESS;

    int last = create_file("file", PAGE);
    for (int fd; (fd = dup(last)) >= 0;)
        last = fd;
    CHECK_EQ(last, FILES - 1);
    CHECK_EQ(*(char *)map(PAGE, PROT_READ, MAP_PRIVATE, last), 0);
    pid_t child = start_child();
    CHECK_FAILS(dup(last), EMFILE);
    if (child == 0) {
        CHECK_OK(close(last)); /* the dynamic linker needs one */
        CHECK_OK(execl(arguments[0], arguments[0], "again", NULL));
    }
    expect_exit(child, 0);
    return passed("limits bind the program alone");
}
