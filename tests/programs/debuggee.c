/* Something of everything for a debugger to find: each variable is written in one known way. It
 * prints their addresses. */
#include "check.h"

#include <sys/prctl.h>

enum { HOT_ROUNDS = 3000000 };

static volatile uint64_t total;
static volatile uint64_t hot;
static volatile uint32_t by_worker;
static volatile uint32_t only_read = 77;
static char received[8];
static struct timespec stamp;
static atomic_int stage;

__attribute__((noipa)) static uint64_t add(uint64_t amount)
{
    total += amount;
    return total;
}

__attribute__((noipa)) static void heat(uint64_t round)
{
    hot = round;
}

__attribute__((noipa)) static void finished(void)
{
    stage = 3;
}

static void *work(void *unused)
{
    CHECK_OK(prctl(PR_SET_NAME, "w<&\"'#$}*>"));
    by_worker = 42;
    stage = 1;
    while (stage != 3)
        sleep_for(MILLISECOND);
    return unused;
}

__attribute__((noipa)) static void in_child(volatile uint32_t *shared)
{
    *shared = 0xc41d;
    total = 1000;
}

static void share_memory(void)
{
    int fd = create_file("shared", PAGE);
    volatile uint32_t *shared = map(PAGE, PROT_RW, MAP_SHARED, fd);
    volatile uint32_t *other_view = map(PAGE, PROT_RW, MAP_SHARED, fd);
    SAY("shared %p", (void *)shared);
    pid_t child = start_child();
    if (!child) {
        in_child(shared);
        _exit(EXIT_SUCCESS);
    }
    expect_exit(child, EXIT_SUCCESS);
    *other_view += 1;
    CHECK_EQ(*shared, 0xc41e);
}

int main(void)
{
    SAY("total %p\nreceived %p\nstamp %p", (void *)&total, (void *)received, (void *)&stamp);
    pthread_t worker = start_thread(work, NULL);
    wait_for_value(&stage, 1);
    for (uint64_t amount = 1; amount <= 4; amount++)
        add(amount);
    add(0);
    CHECK_EQ(only_read, 77);

    int ends[2];
    CHECK_OK(pipe(ends));
    send_text(ends[1], "abc");
    CHECK_EQ(read(ends[0], received, sizeof received), 3);
    CHECK_OK(clock_gettime(CLOCK_REALTIME, &stamp));
    share_memory();
    for (uint64_t round = 1; round <= HOT_ROUNDS; round++)
        heat(round);
    finished();
    join_thread(worker);
    return passed("ran to its end");
}
