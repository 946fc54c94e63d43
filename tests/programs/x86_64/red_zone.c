/* Nothing is written below the stack pointer: not in the red zone and not beneath it, whatever the
 * program does in the meantime. */
#include "../code.h"

enum { STACK_SIZE = 4096, PATTERN = 0xa5 };

int main(void)
{
    static _Alignas(16) uint8_t stack[STACK_SIZE];
    uint8_t *code = map(PAGE, PROT_RWX, MAP_PRIVATE, -1);
    uint8_t *top = stack + STACK_SIZE;
    emit_function(code, 1);
    CHECK_EQ(call(code), 1);
    memset(stack, PATTERN, sizeof stack);
    __asm__ volatile("xchg %0, %%rsp\n"
                     "mov $5000000, %%ecx\n"
                     "1: lea 2f(%%rip), %%rax\n"
                     "jmp *%%rax\n"
                     "2: call 3f\n"
                     "dec %%ecx\n"
                     "jnz 1b\n"
                     "jmp 4f\n"
                     "3: ret\n"
                     "4: rdtsc\n"
                     "xor %%eax, %%eax\n"
                     "cpuid\n"
                     "mov %2, %%eax\n"
                     "syscall\n"
                     "mov %3, %%eax\n"
                     "syscall\n"
                     "movb $2, 1(%1)\n"
                     "call *%1\n"
                     "xchg %0, %%rsp"
                     : "+S"(top)
                     : "D"(code), "i"(SYS_gettid), "i"(SYS_sched_yield)
                     : "rax", "rbx", "rcx", "rdx", "r11", "cc", "memory");
    /* Only the slot of the return address is the program's own doing. */
    for (size_t i = 0; i < STACK_SIZE - sizeof(void *); i++)
        CHECK_EQ(stack[i], PATTERN);
    return passed("the stack below the pointer is untouched");
}
