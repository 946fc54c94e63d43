/* Puts known values in each kind of register that the processor has, for a debugger to read. */
#include "../check.h"

static const int32_t ramp[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};

int main(void)
{
    __asm__ volatile("movups %[ramp], %%xmm7; fld1; fldz\n"
                     "test %[avx], %[avx]; jz 1f\n"
                     "vmovups %[ramp], %%ymm9\n"
                     "test %[avx512], %[avx512]; jz 1f\n"
                     "vmovups %[ramp], %%zmm3; vmovups %[ramp], %%zmm30; kmovw 8 + %[ramp], %%k2\n"
                     "1: registers_are_loaded: fninit"
                     :
                     : [ramp] "m"(ramp), [avx] "r"(__builtin_cpu_supports("avx")),
                       [avx512] "r"(__builtin_cpu_supports("avx512f"))
                     : "xmm3", "xmm7", "xmm9", "cc");
    return passed("loaded its registers");
}
