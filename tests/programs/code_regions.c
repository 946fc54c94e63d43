/* Any number of writable code regions, all rewritten by the same store instruction. */
#include "code.h"

enum { REGIONS = 300 };

int main(void)
{
    uint8_t *regions[REGIONS];
    for (int i = 0; i < REGIONS; i++) {
        regions[i] = map(2 * PAGE, PROT_RWX, MAP_PRIVATE, -1);
        CHECK_OK(mprotect(regions[i] + PAGE, PAGE, PROT_NONE)); /* Keeps neighbours apart. */
    }
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < REGIONS; i++)
            emit_function(regions[i], round * REGIONS + i);
        for (int i = 0; i < REGIONS; i++)
            CHECK_EQ(call(regions[i]), round * REGIONS + i);
    }
    return passed("many regions of writable code");
}
