/* A thread overflows its stack, and handles that on its alternate one. Without one, it dies. */
#include "check.h"

#include <setjmp.h>

static uint8_t alternate[1 << 16];
static sigjmp_buf escape;
static volatile bool keep_going = true;

static void on_overflow(int number, siginfo_t *info, void *context)
{
    stack_t current;
    CHECK((uintptr_t)&current - (uintptr_t)alternate < sizeof alternate);
    CHECK_OK(sigaltstack(NULL, &current));
    CHECK_EQ(current.ss_flags, SS_ONSTACK);
    CHECK_FAILS(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL), EPERM);
    count_signal(number, info, context);
    siglongjmp(escape, 1);
}

static int descend(void)
{
    volatile uint8_t frame[256];
    frame[0] = 1;
    int below = keep_going ? descend() : 0;
    return below + frame[0];
}

static void *overflow(void *stack)
{
    CHECK_OK(sigaltstack(stack, NULL));
    if (sigsetjmp(escape, 1) == 0)
        descend();
    return NULL;
}

int main(void)
{
    on_signal(SIGSEGV, on_overflow, SA_ONSTACK);
    join_thread(
        start_thread(overflow, &(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}));
    CHECK_EQ(*signal_count(SIGSEGV), 1);
    pid_t child = start_child();
    if (child == 0) {
        join_thread(start_thread(overflow, NULL));
        return 0;
    }
    expect_killed(child, SIGSEGV);
    return passed("a stack overflow is handled on the alternate stack");
}
