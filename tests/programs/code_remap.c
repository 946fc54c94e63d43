/* Translations go with their mapping: other code at the same address runs as itself, even when it
 * is reached by a direct jump from code that stays. */
#include "code.h"

int main(void)
{
    uint8_t *stays = map(2 * PAGE, PROT_RWX, MAP_PRIVATE, -1);
    uint8_t *goes = stays + PAGE;
    emit_jump(stays, (int32_t)PAGE);
    for (uint32_t i = 0; i < 20; i++) {
        if (i % 2 == 0)
            CHECK_OK(munmap(goes, PAGE));
        CHECK_EQ(mmap(goes, PAGE, PROT_RWX, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0), goes);
        CHECK_EQ(goes[0], 0);
        emit_function(goes, i);
        CHECK_EQ(call(goes), i);
        CHECK_EQ(call(stays), i);
    }
    CHECK_OK(madvise(goes, PAGE, MADV_DONTNEED));
    CHECK_EQ(goes[0], 0);
    emit_function(goes, 100);
    CHECK_EQ(call(stays), 100);

    uint8_t *moved = map(PAGE, PROT_NONE, MAP_PRIVATE, -1);
    CHECK_EQ(mremap(goes, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, moved), moved);
    CHECK_EQ(call(moved), 100);
    emit_function(moved, 101);
    CHECK_EQ(call(moved), 101);
    return passed("code is unmapped, replaced, discarded and moved");
}
