/* What xsave writes depends on which registers the CPU believes unused, which changes with context
 * switches. Prints a digest of many saves, for the replay to repeat, and checks that they restore.
 */
#include "../check.h"

#include <cpuid.h>

enum { X87_SSE_AVX = 7, SSE = 2 };

static _Alignas(64) uint8_t area[4096];

int main(void)
{
    uint32_t eax = 0, ebx = 0, ecx = 0, edx = 0;
    __cpuid(1, eax, ebx, ecx, edx);
    CHECK(ecx & bit_OSXSAVE);
    __asm__ volatile("xgetbv" : "=a"(eax), "=d"(edx) : "c"(0));
    CHECK(eax & SSE);
    SAY("xgetbv %" PRIx32 " %" PRIx32, edx, eax);

    uint64_t digest = 0;
    for (uint64_t round = 0; round < 100; round++) {
        uint64_t restored = 0;
        memset(area, 0, sizeof area);
        __asm__ volatile("movq %2, %%xmm5\n"
                         "xsave %1\n"
                         "pcmpeqd %%xmm5, %%xmm5\n"
                         "xrstor %1\n"
                         "movq %%xmm5, %0"
                         : "=r"(restored), "+m"(area)
                         : "r"(round), "a"(X87_SSE_AVX), "d"(0)
                         : "xmm5");
        CHECK_EQ(restored, round);
        for (size_t i = 0; i < sizeof area; i++)
            digest = digest * 31 + area[i];
        sleep_for(MILLISECOND / 10);
    }
    SAY("digest %" PRIx64, digest);
    return passed("xsave and xrstor keep the registers");
}
