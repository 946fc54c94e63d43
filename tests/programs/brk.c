/* The break grows and shrinks, and memory that was given back returns as zeros. */
#include "check.h"

enum { GROWTH = 8 << 20 };

int main(void)
{
    uint8_t *start = sbrk(GROWTH);
    CHECK_EQ(sbrk(0), start + GROWTH);
    memset(start, 1, GROWTH);
    CHECK_OK(brk(start));
    CHECK_EQ(sbrk(GROWTH), start);
    CHECK_EQ(start[GROWTH - 1], 0);
    SAY("break at %p", (void *)start);
    return passed("brk grows and shrinks");
}
