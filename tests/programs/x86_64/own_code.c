/* A program that looks at itself finds its own bytes and its own return addresses, and may return
 * somewhere other than where it was called from. */
#include "../code.h"

#include <execinfo.h>

extern const uint8_t constant_function[], after_call[];
uintptr_t observe_return_address(void);
int return_elsewhere(void);

__asm__(".text\n"
        "constant_function: mov $42, %eax; ret\n"
        "observe_return_address: call 1f\n"
        "after_call: ret\n"
        "1: mov (%rsp), %rax; ret\n"
        "return_elsewhere: call 1f; mov $1, %eax; ret\n"
        "1: lea 2f(%rip), %rax; mov %rax, (%rsp); ret\n"
        "2: mov $2, %eax; ret");

__attribute__((noinline)) static void check_unwinding(void)
{
    void *frames[8];
    CHECK(backtrace(frames, COUNT(frames)) >= 3);
    CHECK_EQ(frames[1], __builtin_return_address(0));
}

int main(void)
{
    uint64_t word = function_word(42);
    for (int i = 0; i < 1000; i++) {
        CHECK_EQ(call(constant_function), 42);
        CHECK_OK(memcmp(constant_function, &word, FUNCTION_SIZE));
        CHECK_EQ(observe_return_address(), after_call);
        CHECK_EQ(return_elsewhere(), 2);
    }
    check_unwinding();
    return passed("code bytes and return addresses are the program's own");
}
