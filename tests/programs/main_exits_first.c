/* The process lives on after its first thread has gone, and ends with its last. */
#include "check.h"

static pthread_t first;

static void *outlive(void *unused)
{
    join_thread(first);
    uint8_t *memory = map(PAGE, PROT_RW, MAP_PRIVATE, -1);
    CHECK_EQ(read(open("/dev/urandom", O_RDONLY), memory, 8), 8);
    SAY("read %d", memory[0]);
    passed("a thread outlives the first");
    return unused;
}

int main(void)
{
    first = pthread_self();
    start_thread(outlive, NULL);
    pthread_exit(NULL);
}
