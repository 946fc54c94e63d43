/* Every combination of the arithmetic and direction flags survives each kind of transfer that
 * ticks, and a store into a code page. */
#include "../code.h"

enum { FLAGS_MASK = 0xcd5 }; /* OF DF SF ZF AF PF CF */

static uint8_t *code;

#define CHECK_KEPT(flags, instructions)                                              \
    do {                                                                             \
        uint64_t after = (flags);                                                    \
        __asm__ volatile("lea -128(%%rsp), %%rsp; push %0; popf\n" instructions "\n" \
                         "pushf; pop %0; cld; lea 128(%%rsp), %%rsp"                 \
                         : "+d"(after)                                               \
                         : "D"(code)                                                 \
                         : "rax", "rcx", "cc", "memory");                            \
        CHECK_EQ(after &FLAGS_MASK, flags);                                          \
    } while (0)

static void check_transfers(uint64_t flags)
{
    CHECK_KEPT(flags, "jmp 2f; 1: jmp 3f; 2: jmp 1b; 3:");
    CHECK_KEPT(flags, "jmp 2f; 1: jmp 3f; 2: jc 1b; jnc 1b; 3:");
    CHECK_KEPT(flags, "mov $50000, %%ecx; 1: loop 1b");
    CHECK_KEPT(flags, "call 1f; jmp 2f; 1: ret; 2:");
    CHECK_KEPT(flags, "jmp 2f; 1: ret; 2: call 1b");
    CHECK_KEPT(flags, "push %%rax; call 1f; jmp 2f; 1: ret $8; 2:");
    CHECK_KEPT(flags, "lea 1f(%%rip), %%rax; jmp *%%rax; 1:");
    CHECK_KEPT(flags, "call *%%rdi");
    CHECK_KEPT(flags, "movb %%dl, 64(%%rdi)");
    CHECK_KEPT(flags, "movb %%dl, 1(%%rdi); call *%%rdi");
}

int main(void)
{
    code = map(PAGE, PROT_RWX, MAP_PRIVATE, -1);
    emit_function(code, 0);
    for (uint64_t flags = 0; flags <= FLAGS_MASK; flags++)
        if ((flags & FLAGS_MASK) == flags)
            check_transfers(flags);
    return passed("flags survive back edges, calls, returns, indirect jumps and code stores");
}
