/* The kernel writes into code that has already run: read() from a pipe and pread() from a file. */
#include "code.h"

int main(void)
{
    uint8_t *code = map(PAGE, PROT_RWX, MAP_PRIVATE, -1);
    int file = create_file("code", 0);
    int ends[2];
    CHECK_OK(pipe(ends));
    for (uint32_t i = 0; i < 10; i += 2) {
        uint64_t word = function_word(i);
        CHECK_EQ(write(ends[1], &word, FUNCTION_SIZE), FUNCTION_SIZE);
        CHECK_EQ(read(ends[0], code, FUNCTION_SIZE), FUNCTION_SIZE);
        CHECK_EQ(call(code), i);
        word = function_word(i + 1);
        CHECK_EQ(pwrite(file, &word, FUNCTION_SIZE, 0), FUNCTION_SIZE);
        CHECK_EQ(pread(file, code, FUNCTION_SIZE, 0), FUNCTION_SIZE);
        CHECK_EQ(call(code), i + 1);
    }
    return passed("system calls write into code");
}
