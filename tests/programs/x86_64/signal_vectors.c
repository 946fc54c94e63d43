/* A handler starts with a fresh rounding mode and may ruin the vector registers; the interrupted
 * code gets its own back, with any edits that the handler made to the frame. */
#include "../code.h"

#include <xmmintrin.h>

enum { EDITED = 0x5eed };

static void ruin_vectors(int number, siginfo_t *info, void *context)
{
    fpregset_t saved = ((ucontext_t *)context)->uc_mcontext.fpregs;
    CHECK_EQ(_MM_GET_ROUNDING_MODE(), _MM_ROUND_NEAREST);
    CHECK_EQ(saved->mxcsr & _MM_ROUND_MASK, _MM_ROUND_UP);
    CHECK_EQ(saved->_xmm[15].element[1], 2);
    saved->_xmm[15].element[0] = EDITED;
    __asm__ volatile("vpxor %%xmm1, %%xmm1, %%xmm1; vpxor %%xmm15, %%xmm15, %%xmm15"
                     :
                     :
                     : "xmm1", "xmm15");
    count_signal(number, info, context);
}

int main(void)
{
    static const uint32_t before[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    uint32_t kept[8] = {0};
    uint32_t edited[8] = {0};
    long call_number = SYS_kill;
    CHECK(__builtin_cpu_supports("avx"));
    on_signal(SIGUSR1, ruin_vectors, 0);
    _MM_SET_ROUNDING_MODE(_MM_ROUND_UP);
    __asm__ volatile("vmovdqu %3, %%ymm1; vmovdqu %3, %%ymm15\n"
                     "syscall\n"
                     "vmovdqu %%ymm1, %0; vmovdqu %%ymm15, %1"
                     : "=m"(kept), "=m"(edited), "+a"(call_number)
                     : "m"(before), "D"(getpid()), "S"(SIGUSR1)
                     : "rcx", "r11", "xmm1", "xmm15", "memory");
    CHECK_EQ(*signal_count(SIGUSR1), 1);
    CHECK_EQ(_MM_GET_ROUNDING_MODE(), _MM_ROUND_UP);
    for (size_t i = 0; i < COUNT(before); i++) {
        CHECK_EQ(kept[i], before[i]);
        CHECK_EQ(edited[i], i == 0 ? EDITED : before[i]);
    }
    return passed("vector registers survive a handler");
}
