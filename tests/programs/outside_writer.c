/* Maps the file "shared". After a byte on stdin, stores to it and says what it sees. */
#include "check.h"

int main(void)
{
    char *shared = map(PAGE, PROT_RW, MAP_SHARED, open("shared", O_RDWR));
    SAY("%s", "mapped");
    char ignored;
    CHECK_EQ(read(STDIN_FILENO, &ignored, 1), 1);
    shared[0] = 'P';
    SAY("%.4s", shared);
    return EXIT_SUCCESS;
}
