/* Crashes in the way that the argument names, each of which leaves a stack that is hard to walk. */
#include "check.h"

#include <setjmp.h>

#define APART __attribute__((noinline))

static volatile int calls;
static int *volatile wild = (int *)0x18;
static void (*volatile nothing)(void);
static sigjmp_buf safety;

static void abort_in_handler(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    abort();
}

static void pause_in_handler(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    pause();
}

static void jump_out(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    siglongjmp(safety, 1);
}

APART static void store_wildly(void)
{
    *wild = 1; /* line: store */
}

APART static void call_nothing(void)
{
    on_signal(SIGSEGV, abort_in_handler, 0);
    nothing();
    calls++;
}

APART static void hang_in_handler(void)
{
    on_signal(SIGSEGV, pause_in_handler, 0);
    store_wildly();
    calls++;
}

APART static void recover(void)
{
    on_signal(SIGSEGV, jump_out, 0);
    if (!sigsetjmp(safety, 1))
        store_wildly();
}

APART static void recurse(void)
{
    if (wild)
        recurse();
    calls++;
}

/* Each word of the stack becomes a pointer to itself. */
APART static void smash(void)
{
    enum { WORDS = 32 };
    void *volatile *word = __builtin_frame_address(0);
    for (int i = 0; i < WORDS; i++, word++)
        *word = (void *)word;
    *wild = 1;
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*body)(void);
    } ways[] = {{"store", store_wildly}, {"null", call_nothing}, {"handler", hang_in_handler},
                {"recover", recover},    {"recurse", recurse},   {"smash", smash}};
    for (size_t i = 0; count > 1 && i < COUNT(ways); i++)
        if (strcmp(arguments[1], ways[i].name) == 0)
            ways[i].body();
    return passed("it recovers");
}
