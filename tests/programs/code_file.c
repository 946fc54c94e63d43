/* Code mapped from a file changes with write() through a shared mapping, while a patch to a private
 * mapping stays out of the file. */
#include "code.h"

static void write_function(int fd, uint32_t value)
{
    uint64_t word = function_word(value);
    CHECK_EQ(pwrite(fd, &word, FUNCTION_SIZE, 0), FUNCTION_SIZE);
}

int main(void)
{
    int fd = create_file("code", PAGE);
    write_function(fd, 1);
    uint8_t *shared = map(PAGE, PROT_RX, MAP_SHARED, fd);
    uint8_t *copy = map(PAGE, PROT_RWX, MAP_PRIVATE, fd);
    CHECK_EQ(call(shared), 1);
    CHECK_EQ(call(copy), 1);
    emit_function(copy, 2);
    CHECK_EQ(call(copy), 2);
    CHECK_EQ(call(shared), 1);
    write_function(fd, 3);
    CHECK_EQ(call(shared), 3);
    CHECK_EQ(call(copy), 2);
    return passed("file-backed code follows its file");
}
