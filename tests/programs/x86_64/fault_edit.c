/* OpenJ9's implicit null checks: the handler runs on the faulting stack with 8 KB to spare, decodes
 * the instruction at the reported PC, and resumes after it with a register changed. */
#include "../code.h"

enum { SPARE_STACK = 8192, MOV_LOAD = 0x8b, LOADED = 1000 };

static void emulate_load(int number, siginfo_t *info, void *context)
{
    static const int by_encoding[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX};
    greg_t *registers = registers_of(context);
    const uint8_t *instruction = (const uint8_t *)registers[REG_RIP];
    CHECK_EQ(number, SIGSEGV);
    CHECK_EQ(instruction[0], MOV_LOAD);
    bool has_offset = instruction[1] >> 6 == 1;
    int offset = has_offset ? instruction[2] : 0;
    CHECK_EQ(info->si_addr, offset);
    registers[by_encoding[instruction[1] >> 3 & 3]] = LOADED + offset;
    registers[REG_RIP] += has_offset ? 3 : 2;
}

int main(void)
{
    uint8_t *guard = map(PAGE + SPARE_STACK, PROT_RW, MAP_PRIVATE, -1);
    uint8_t *stack_top = guard + PAGE + SPARE_STACK;
    CHECK_OK(mprotect(guard, PAGE, PROT_NONE));
    on_signal(SIGSEGV, emulate_load, 0);
    for (int i = 0; i < 100; i++) {
        uint32_t first = 0;
        uint32_t second = 0;
        __asm__ volatile("xchg %2, %%rsp\n"
                         "mov (%%rax), %%ecx\n"
                         "mov 24(%%rax), %%edx\n"
                         "xchg %2, %%rsp"
                         : "+c"(first), "+d"(second), "+S"(stack_top)
                         : "a"(0L)
                         : "memory");
        CHECK_EQ(first, LOADED);
        CHECK_EQ(second, LOADED + 24);
    }
    return passed("a handler decodes the fault and edits the context on a small stack");
}
