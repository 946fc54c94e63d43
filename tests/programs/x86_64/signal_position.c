/* Timer signals land in a loop that makes no system call. The handler prints the PC and the loop's
 * counter, so a replay that is off by one instruction prints something else. */
#include "../code.h"

enum { SAMPLES = 20 };

extern const uint8_t loop_start[], loop_end[];
void count_until_zero(atomic_int *remaining);
__asm__(".text\n"
        "count_until_zero: xor %eax, %eax\n"
        "loop_start: inc %rax; nop; inc %rax; nop; inc %rax\n"
        "cmpl $0, (%rdi); jg loop_start\n"
        "loop_end: ret");

static atomic_int remaining = SAMPLES;

static void sample(int number, siginfo_t *info, void *context)
{
    greg_t *registers = registers_of(context);
    greg_t offset = registers[REG_RIP] - (greg_t)loop_start;
    count_signal(number, info, context);
    if (offset >= 0 && registers[REG_RIP] < (greg_t)loop_end) {
        SAY("at +%lld with count %lld", offset, registers[REG_RAX]);
        remaining--;
    }
}

int main(void)
{
    on_signal(SIGALRM, sample, SA_RESTART);
    repeat_timer(ITIMER_REAL, 2);
    count_until_zero(&remaining);
    repeat_timer(ITIMER_REAL, 0);
    return passed("asynchronous signals report the program's PC");
}
