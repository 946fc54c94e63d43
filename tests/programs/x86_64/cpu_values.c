/* Prints what the instructions that differ from run to run or core to core return, for the replay
 * to repeat. Like any program, it uses the optional ones only if cpuid offers them. */
#include "../check.h"

#include <cpuid.h>
#include <x86intrin.h>

/* Linux keeps the core's number in the limit of this segment. */
enum { CPU_NUMBER_SELECTOR = 0x7b, BIT_RDTSCP = 1 << 27 };

struct leaf {
    uint32_t eax, ebx, ecx, edx;
};

static struct leaf print_leaf(uint32_t number)
{
    struct leaf leaf;
    __cpuid_count(number, 0, leaf.eax, leaf.ebx, leaf.ecx, leaf.edx);
    SAY("cpuid %x: %x %x %x %x", number, leaf.eax, leaf.ebx, leaf.ecx, leaf.edx);
    return leaf;
}

#define PRINT_RANDOM(instruction)                                                         \
    do {                                                                                  \
        uint64_t values[2];                                                               \
        for (int i = 0; i < 2; i++)                                                       \
            __asm__ volatile("1: " instruction " %0; jnc 1b" : "=r"(values[i]) : : "cc"); \
        CHECK(values[0] != values[1]);                                                    \
        SAY(instruction " %" PRIx64 " %" PRIx64, values[0], values[1]);                   \
    } while (0)

int main(void)
{
    struct leaf basic = print_leaf(1);
    struct leaf structured = print_leaf(7);
    struct leaf extended = print_leaf(0x80000001);
    print_leaf(0xb); /* The topology leaf names the core. */
    CHECK(basic.edx & bit_SSE2);

    uint64_t start = __rdtsc();
    sleep_for(MILLISECOND);
    uint64_t end = __rdtsc();
    CHECK(end > start);
    SAY("rdtsc %" PRIu64 " %" PRIu64, start, end);

    if (extended.edx & BIT_RDTSCP) {
        uint32_t core = 0;
        uint64_t later = __rdtscp(&core);
        CHECK(later >= end);
        SAY("rdtscp %" PRIu64 " %" PRIu32, later, core);
    }
    if (basic.ecx & bit_RDRND)
        PRINT_RANDOM("rdrand");
    if (structured.ebx & bit_RDSEED)
        PRINT_RANDOM("rdseed");
    if (structured.ecx & bit_RDPID) {
        uint64_t core = 0;
        __asm__ volatile("rdpid %0" : "=r"(core));
        SAY("rdpid %" PRIu64, core);
    }
    uint32_t limit = 0;
    __asm__ volatile("lsl %1, %0" : "+r"(limit) : "r"(CPU_NUMBER_SELECTOR) : "cc");
    SAY("lsl %" PRIu32 ", getcpu %d", limit, sched_getcpu());
    return passed("time stamps, random numbers and core numbers are answered");
}
