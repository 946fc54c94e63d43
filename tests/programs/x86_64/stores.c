/* Every way that an instruction can name the memory that it writes. Each store is announced, as
 * `writes` should list it for `target`: the offset, the size within it, and the whole width. */
#include "../check.h"

enum { SIZE = 32, MARGIN = 1 << 17 };

static struct {
    uint8_t below[MARGIN];
    uint8_t target[SIZE];
    uint8_t above[MARGIN];
} memory __attribute__((aligned(64)));

static __thread uint32_t local;

#define STORE(offset, size, width, code)                                                  \
    do {                                                                                  \
        if (size)                                                                         \
            SAY("%p %d %d", (void *)(memory.target + (offset)), size, width);             \
        __asm__ volatile("mov %%rsp, %%r8; mov $-1, %%rax;" code "; cld; mov %%r8, %%rsp" \
                         :                                                                \
                         : "b"(memory.target), [margin] "i"(MARGIN)                       \
                         : "rax", "rcx", "rsi", "rdi", "r8", "xmm0", "memory", "cc");     \
    } while (0)

#define NO_STORE(code) STORE(0, 0, 0, code)

int main(void)
{
    SAY("target %p\nlocal %p", (void *)memory.target, (void *)&local);
    STORE(3, 1, 1, "movb $1, 3(%%rbx)");
    STORE(3, 1, 1, "movb $1, 3(%%rbx)");
    NO_STORE("movq $1, -8(%%rbx); movb $1, 32(%%rbx); movb $1, 65536(%%rbx); mov (%%rbx), %%rax");
    STORE(0, 1, 8, "mov %%rax, -7(%%rbx)");
    STORE(31, 1, 16, "movups %%xmm0, 31(%%rbx)");
    STORE(20, 4, 4, "mov $4, %%ecx; lock incl 4(%%rbx, %%rcx, 4)");
    STORE(0, 2, 2, "addw $5, memory + %c[margin](%%rip)");
    STORE(8, 8, 8, "lea 16(%%rbx), %%rsp; push %%rax");
    STORE(16, 8, 8, "lea 24(%%rbx), %%rsp; call 1f; 1:");
    STORE(0, 8, 8, "lea -8(%%rbx), %%rsp; popq (%%rsp)");
    STORE(4, 4, 4, "lea 4(%%rbx), %%rdi; stosl");
    STORE(0, 6, 16, "lea -10(%%rbx), %%rdi; mov $16, %%ecx; rep stosb");
    STORE(24, 8, 24, "lea 40(%%rbx), %%rdi; mov $3, %%ecx; std; rep stosq");
    STORE(0, 1, MARGIN + 1, "lea -%c[margin](%%rbx), %%rdi; mov $%c[margin] + 1, %%ecx; rep stosb");
    NO_STORE("mov %%rbx, %%rdi; xor %%ecx, %%ecx; rep stosb");
    STORE(0, 32, 32, "mov %%rbx, %%rdi; lea 64(%%rbx), %%rsi; mov $32, %%ecx; rep movsb");
    NO_STORE("mov $7, %%ecx; lock cmpxchg %%ecx, 8(%%rbx)");
    STORE(8, 1, 1, "mov $7, %%ecx; xor %%eax, %%eax; lock cmpxchg %%ecx, 8(%%rbx)");
    STORE(12, 1, 1, "mov $(1024 + 12) * 8, %%ecx; lock btsl %%ecx, -1024(%%rbx)");
    *(volatile uint32_t *)&local = 0x715;
    return passed("made its stores");
}
