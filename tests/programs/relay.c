/* Calls and thread switches that Reprise makes with no stop must act like any others. Each part
 * first repeats a call often enough for it to be relayed, and then changes something. */
#include "check.h"

#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/socket.h>

enum { RING = 3, ROUNDS = 2000, WARM_UP = 20 };

static sem_t turns[RING];
static uint64_t history;
static _Thread_local intptr_t own_number;
static atomic_int has_woken;

static void *pass_on(void *argument)
{
    intptr_t number = own_number = (intptr_t)argument;
    pid_t id = gettid();
    double in_a_register = (double)number;
    int64_t cpu_time = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct timespec far = to_timespec(now(CLOCK_REALTIME) + 100 * SECOND);
        CHECK_OK(round % 2 ? sem_wait(&turns[number]) : sem_timedwait(&turns[number], &far));
        CHECK_EQ(own_number, number);
        CHECK_EQ(gettid(), id);
        CHECK(now(CLOCK_THREAD_CPUTIME_ID) > cpu_time);
        cpu_time = now(CLOCK_THREAD_CPUTIME_ID);
        history = history * 31 + (uint64_t)(cpu_time + now(CLOCK_PROCESS_CPUTIME_ID));
        in_a_register += 0.5;
        CHECK_OK(sem_post(&turns[(number + 1) % RING]));
    }
    CHECK(in_a_register == (double)number + ROUNDS * 0.5);
    return NULL;
}

static void threads_keep_their_own_state(void)
{
    pthread_t threads[RING];
    for (intptr_t i = 0; i < RING; i++)
        CHECK_OK(sem_init(&turns[i], 0, i == 0));
    for (intptr_t i = 0; i < RING; i++)
        threads[i] = start_thread(pass_on, (void *)i);
    for (size_t i = 0; i < RING; i++)
        join_thread(threads[i]);
    SAY("history %" PRIx64, history);
}

static void *echo(void *argument)
{
    int fd = (int)(intptr_t)argument;
    uint64_t value;
    while (read(fd, &value, sizeof value) == sizeof value) {
        value++;
        CHECK_EQ(send(fd, &value, sizeof value, 0), sizeof value);
    }
    return NULL;
}

static void exchange(int fd, uint64_t value)
{
    uint64_t answer = 0;
    CHECK_EQ(write(fd, &value, sizeof value), sizeof value);
    CHECK_EQ(recv(fd, &answer, sizeof answer, 0), sizeof answer);
    CHECK_EQ(answer, value + 1);
}

static void *sleep_then_poll(void *argument)
{
    sleep_for(MILLISECOND);
    has_woken = 1;
    CHECK_EQ(poll(&(struct pollfd){(int)(intptr_t)argument, POLLIN, 0}, 1, -1), 1);
    has_woken = 2;
    return NULL;
}

static void a_busy_pair_starves_nobody(int fd)
{
    int ends[2];
    CHECK_OK(pipe(ends));
    pthread_t other = start_thread(sleep_then_poll, (void *)(intptr_t)ends[0]);
    for (uint64_t round = 0; has_woken < 1 || round < ROUNDS; round++)
        exchange(fd, round);
    send_text(ends[1], "x");
    while (has_woken < 2)
        exchange(fd, 0);
    join_thread(other);
}

static void polls_wait_and_time_out(int fd)
{
    int set = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN, .data.u32 = 77};
    CHECK_OK(epoll_ctl(set, EPOLL_CTL_ADD, fd, &event));
    struct pollfd polled = {fd, POLLIN, 0};
    for (uint64_t round = 0, value; round < ROUNDS; round++) {
        CHECK_EQ(poll(&polled, 1, 0) + polled.revents, 0);
        CHECK_EQ(write(fd, &round, sizeof round), sizeof round);
        event.data.u32 = 0;
        if (round % 2)
            CHECK(poll(&polled, 1, 100000) == 1 && polled.revents == POLLIN);
        else
            CHECK(epoll_wait(set, &event, 1, -1) == 1 && event.data.u32 == 77);
        CHECK(read(fd, &value, sizeof value) == sizeof value && value == round + 1);
    }
    int64_t start = now(CLOCK_MONOTONIC);
    CHECK_EQ(poll(&polled, 1, 2) + epoll_wait(set, &event, 1, 2), 0);
    CHECK(now(CLOCK_MONOTONIC) - start >= 4 * MILLISECOND);
}

static void *take_turns(void *argument)
{
    static atomic_int next;
    for (int turn = (int)(intptr_t)argument; turn < ROUNDS; turn += 2) {
        wait_for_value(&next, turn);
        history = history * 31 + (uint64_t)now(CLOCK_THREAD_CPUTIME_ID);
        next++;
    }
    return NULL;
}

static void spinners_give_way(void)
{
    pthread_t other = start_thread(take_turns, (void *)1);
    take_turns(NULL);
    join_thread(other);
    for (int line = 0; line < 10 * WARM_UP; line++) /* each from the same buffer */
        SAY("line %d of %" PRIx64, line, history);
}

static void a_new_timeout_counts(int fd)
{
    struct timeval limit = {.tv_usec = 2000};
    CHECK_OK(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit));
    uint64_t value;
    for (int round = 0; round < 3; round++)
        CHECK_FAILS(read(fd, &value, sizeof value), EAGAIN);
}

static void *drain(void *argument)
{
    static char bytes[10000];
    intptr_t total = 0;
    for (ssize_t got; (got = read((int)(intptr_t)argument, bytes, sizeof bytes)) > 0;)
        total += got;
    return (void *)total;
}

static void a_long_write_is_finished(void)
{
    static char bytes[1 << 22];
    int ends[2];
    CHECK_OK(pipe(ends));
    pthread_t reader = start_thread(drain, (void *)(intptr_t)ends[0]);
    for (int round = 0; round < WARM_UP; round++)
        send_text(ends[1], "x");
    CHECK_EQ(write(ends[1], bytes, sizeof bytes), sizeof bytes);
    CHECK_OK(close(ends[1]));
    CHECK_EQ(join_thread(reader), WARM_UP + sizeof bytes);
}

static void a_broken_pipe_signals_once(void)
{
    int ends[2];
    CHECK_OK(pipe(ends));
    on_signal(SIGPIPE, count_signal, 0);
    for (int round = 0; round < WARM_UP; round++)
        send_text(ends[1], "x");
    CHECK_OK(close(ends[0]));
    for (int round = 1; round <= WARM_UP; round++) {
        CHECK_FAILS(write(ends[1], "x", 1), EPIPE);
        CHECK_EQ(*signal_count(SIGPIPE), round);
    }
}

static void a_file_can_change_its_nature(void)
{
    int fd = create_file("file", PAGE);
    char *buffer = map(PAGE, PROT_RW, MAP_PRIVATE, -1);
    for (int round = 0; round < WARM_UP; round++) {
        CHECK_EQ(pwrite(fd, &round, sizeof round, 0), sizeof round);
        CHECK_EQ(pread(fd, buffer, sizeof round, 0), sizeof round);
        CHECK_OK(memcmp(buffer, &round, sizeof round));
    }
    CHECK_OK(mprotect(buffer, PAGE, PROT_READ));
    CHECK_FAILS(pread(fd, buffer, 1, 0), EFAULT);
    const volatile char *view = map(PAGE, PROT_READ, MAP_SHARED, fd);
    for (int round = 1; round < WARM_UP; round++) {
        CHECK_EQ(pwrite(fd, &(char){(char)round}, 1, 0), 1);
        CHECK_EQ(*view, round);
    }
    CHECK_EQ(dup2(STDOUT_FILENO, fd), fd);
    send_text(fd, "now it is ");
    send_text(fd, "the output\n");
}

/* The argument is Reprise's real id. It is switched to at each stop. */
static void say_stops(const char *recorder)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%s/status", recorder);
    SAY("stops %ld", read_number(path, "voluntary_ctxt_switches:") +
                         read_number(path, "nonvoluntary_ctxt_switches:"));
}

int main(int count, char **arguments)
{
    threads_keep_their_own_state();
    int ends[2];
    CHECK_OK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    pthread_t server = start_thread(echo, (void *)(intptr_t)ends[1]);
    a_busy_pair_starves_nobody(ends[0]);
    polls_wait_and_time_out(ends[0]);
    spinners_give_way();
    if (count > 1)
        say_stops(arguments[1]);
    a_new_timeout_counts(ends[0]);
    CHECK_OK(close(ends[0]));
    join_thread(server);
    a_long_write_is_finished();
    a_broken_pipe_signals_once();
    a_file_can_change_its_nature();
    return passed("relayed calls");
}
