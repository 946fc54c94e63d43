/* Prints randomness from each of the kernel's sources, for a replay or a seed to repeat. */
#include "check.h"

#include <sys/random.h>

int main(void)
{
    uint64_t values[3] = {0};
    CHECK_EQ(getrandom(&values[0], sizeof values[0], 0), sizeof values[0]);
    CHECK_EQ(read(open("/dev/urandom", O_RDONLY), &values[1], sizeof values[1]), sizeof values[1]);
    CHECK_EQ(read(open("/dev/random", O_RDONLY), &values[2], sizeof values[2]), sizeof values[2]);
    for (size_t i = 0; i < COUNT(values); i++) {
        CHECK(values[i] != 0 && values[i] != values[(i + 1) % COUNT(values)]);
        SAY("random %" PRIx64, values[i]);
    }
    return passed("the kernel gives random bytes");
}
