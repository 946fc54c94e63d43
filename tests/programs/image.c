/* What exec sets up, checked from within. It is linked four ways: static or not, PIE or not. The
 * addresses and the kernel's random bytes are printed for the replay to repeat. */
#include "check.h"

#include <link.h>
#include <sys/auxv.h>

extern const ElfW(Ehdr) __ehdr_start;
extern const char _start[];

static _Thread_local volatile int thread_local_data = 5;
static volatile int data = 7;
static volatile int zeroed[5000];

int main(int argc, char **argv)
{
    char target[4096] = {0};
    uint64_t random_bytes = 0;
    CHECK_EQ(argv[argc], NULL);
    CHECK_EQ(thread_local_data, 5);
    CHECK_EQ(data, 7);
    for (size_t i = 0; i < COUNT(zeroed); i++)
        CHECK_EQ(zeroed[i], 0);
    CHECK_EQ(getauxval(AT_ENTRY), _start);
    CHECK_EQ(getauxval(AT_PHDR), (uintptr_t)&__ehdr_start + __ehdr_start.e_phoff);
    CHECK_OK(strcmp((const char *)getauxval(AT_EXECFN), argv[0]));
    CHECK(readlink("/proc/self/exe", target, sizeof target - 1) > 0);
    CHECK_OK(strcmp(basename(target), basename(argv[0])));
    memcpy(&random_bytes, (const void *)getauxval(AT_RANDOM), sizeof random_bytes);
    SAY("layout %p %p %p %p", (const void *)_start, (void *)target, sbrk(0),
        map(PAGE, PROT_RW, MAP_PRIVATE, -1));
    SAY("random %" PRIx64 ", time %" PRId64, random_bytes, now(CLOCK_REALTIME));
    return passed("the image, stack and auxiliary vector are sound");
}
