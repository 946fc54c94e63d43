/* More code than the cache can hold, run twice: a full cache is emptied, and calls that were in
 * progress still return. */
#include "../check.h"

enum { CALLS = 1800000 };

int main(void)
{
    /* First a function, `inc eax; ret`; then one that zeroes eax and calls it again and again. */
    static const uint8_t head[] = {0xff, 0xc0, 0xc3, 0x31, 0xc0};
    size_t size = sizeof head + (size_t)CALLS * 5 + 1;
    uint8_t *code = map(size, PROT_RW, MAP_PRIVATE, -1);
    memcpy(code, head, sizeof head);
    for (size_t at = sizeof head; at + 1 < size; at += 5) {
        int32_t displacement = -(int32_t)(at + 5);
        code[at] = 0xe8;
        memcpy(code + at + 1, &displacement, sizeof displacement);
    }
    code[size - 1] = 0xc3;
    CHECK_OK(mprotect(code, size, PROT_READ | PROT_EXEC));
    for (int round = 0; round < 2; round++)
        CHECK_EQ(((int (*)(void))(code + 3))(), CALLS);
    return passed("more code than the cache holds");
}
