/* mremap shrinks, grows in place, and moves when a neighbour is in the way. */
#include "check.h"

int main(void)
{
    uint8_t *memory = map(4 * PAGE, PROT_RW, MAP_PRIVATE, -1);
    memset(memory, 7, 4 * PAGE);
    CHECK_OK(mprotect(memory + 3 * PAGE, PAGE, PROT_NONE));
    CHECK_EQ(mremap(memory, 3 * PAGE, PAGE, 0), memory);
    CHECK_EQ(mremap(memory, PAGE, 2 * PAGE, 0), memory);
    CHECK_EQ(memory[PAGE], 0);
    CHECK_FAILS(mremap(memory, 2 * PAGE, 100 * PAGE, 0), ENOMEM);
    uint8_t *moved = mremap(memory, 2 * PAGE, 100 * PAGE, MREMAP_MAYMOVE);
    CHECK(moved != MAP_FAILED && moved != memory);
    CHECK_EQ(moved[0], 7);
    CHECK_EQ(moved[99 * PAGE], 0);
    CHECK_FAILS(mprotect(memory, PAGE, PROT_READ), ENOMEM);
    CHECK_FAILS(
        mmap(moved, PAGE, PROT_RW, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0),
        EEXIST);
    SAY("moved to %p", (void *)moved);
    return passed("mremap resizes and moves");
}
