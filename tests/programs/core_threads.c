/* Crashes in one named function while a second thread spins in another. */
#include "check.h"

static atomic_int spinning;

__attribute__((noinline)) static void *spin_here(void *unused)
{
    for (;;)
        spinning = 1;
    return unused;
}

__attribute__((noinline)) static void crash_here(volatile char *unwritable)
{
    *unwritable = 1;
}

int main(void)
{
    start_thread(spin_here, NULL);
    wait_for_value(&spinning, 1);
    crash_here(map(PAGE, PROT_NONE, MAP_PRIVATE, -1));
    return EXIT_FAILURE;
}
