/* A JIT that never has memory writable and executable at once flips it with mprotect. Code that has
 * lost its permission must fault, although it has run before. */
#include "code.h"

#include <setjmp.h>

static sigjmp_buf escape;
static uint8_t *code;

static void leave(int number, siginfo_t *info, void *context)
{
    CHECK_EQ(info->si_addr, code);
    CHECK_EQ(info->si_code, SEGV_ACCERR);
    count_signal(number, info, context);
    siglongjmp(escape, 1);
}

static void flip(void)
{
    static const int writable[] = {PROT_RW, PROT_RWX};
    static const int executable[] = {PROT_RX, PROT_RWX, PROT_RX};
    for (uint32_t i = 0; i < 30; i++) {
        CHECK_OK(mprotect(code, PAGE, writable[i % COUNT(writable)]));
        emit_function(code, i);
        CHECK_OK(mprotect(code, PAGE, executable[i % COUNT(executable)]));
        CHECK_EQ(call(code), i);
    }
}

int main(void)
{
    code = (uint8_t *)map(3 * PAGE, PROT_RW, MAP_PRIVATE, -1) + PAGE;
    flip();
    on_signal(SIGSEGV, leave, 0);
    if (sigsetjmp(escape, 1) == 0)
        emit_function(code, 0);
    CHECK_EQ(*signal_count(SIGSEGV), 1);
    CHECK_OK(mprotect(code, PAGE, PROT_RW));
    if (sigsetjmp(escape, 1) == 0)
        call(code);
    CHECK_EQ(*signal_count(SIGSEGV), 2);
    return passed("mprotect flips code between writable and executable");
}
