/* What the test programs share: checks that end the program at the first failure, and checked
 * forms of the calls that nearly all of them make. A program's last line is "passed: ...". */
#ifndef TESTS_PROGRAMS_CHECK_H
#define TESTS_PROGRAMS_CHECK_H

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MILLISECOND INT64_C(1000000)
#define SECOND (1000 * MILLISECOND)
#define PAGE ((size_t)sysconf(_SC_PAGESIZE))
#define PROT_RW (PROT_READ | PROT_WRITE)
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define CHECK(condition) CHECK_EQ(!!(condition), true)
#define CHECK_EQ(actual, expected) \
    check_equal((int64_t)(actual), (int64_t)(expected), #actual, __FILE__, __LINE__)
#define CHECK_OK(call) CHECK_EQ(call, 0)
#define CHECK_FAILS(call, error) (CHECK_EQ(call, -1), CHECK_EQ(errno, error))

/* Unbuffered, so that neither fork nor _exit repeats or loses a line. */
#define SAY(format, ...) dprintf(STDOUT_FILENO, format "\n", __VA_ARGS__)

static inline void check_equal(int64_t actual, int64_t expected, const char *text, const char *file,
                               int line)
{
    if (actual == expected)
        return;
    dprintf(STDERR_FILENO,
            "%s:%d: %s is %" PRId64 " (%#" PRIx64 "), expected %" PRId64 " (%#" PRIx64
            "); errno %d\n",
            file, line, text, actual, (uint64_t)actual, expected, (uint64_t)expected, errno);
    _exit(EXIT_FAILURE);
}

static inline int passed(const char *property)
{
    SAY("passed: %s", property);
    return EXIT_SUCCESS;
}

static inline pthread_t start_thread(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    CHECK_OK(pthread_create(&thread, NULL, body, argument));
    return thread;
}

static inline void *join_thread(pthread_t thread)
{
    void *result = NULL;
    CHECK_OK(pthread_join(thread, &result));
    return result;
}

static inline void wait_for_value(atomic_int *variable, int value)
{
    while (*variable != value)
        sched_yield();
}

_Noreturn static inline void pause_forever(void)
{
    for (;;)
        pause();
}

/* Returns 0 in the child. */
static inline pid_t start_child(void)
{
    pid_t child = fork();
    CHECK(child >= 0);
    return child;
}

static inline void expect_exit(pid_t child, int code)
{
    int status = 0;
    CHECK_EQ(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)), child);
    CHECK_EQ(status, W_EXITCODE(code, 0));
}

static inline void expect_killed(pid_t child, int number)
{
    int status = 0;
    CHECK_EQ(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)), child);
    CHECK_EQ(status & ~WCOREFLAG, number);
}

static inline void on_signal(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
    CHECK_OK(sigaction(number, &action, NULL));
}

/* How often count_signal has run for this signal. */
static inline atomic_int *signal_count(int number)
{
    static atomic_int counts[NSIG];
    return &counts[number];
}

static inline void count_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    CHECK_EQ(info->si_signo, number);
    ++*signal_count(number);
}

/* Blocks or unblocks one signal, and returns the set that holds only it. */
static inline sigset_t mask_signal(int how, int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    CHECK_OK(pthread_sigmask(how, &set, NULL));
    return set;
}

/* Starts an interval timer with a period below one second; 0 stops it. */
static inline void repeat_timer(int which, int milliseconds)
{
    struct timeval period = {.tv_usec = milliseconds * 1000};
    CHECK_OK(setitimer(which, &(struct itimerval){period, period}, NULL));
}

static inline struct timespec to_timespec(int64_t nanoseconds)
{
    return (struct timespec){nanoseconds / SECOND, nanoseconds % SECOND};
}

static inline int64_t to_nanoseconds(struct timespec time)
{
    return time.tv_sec * SECOND + time.tv_nsec;
}

static inline int64_t now(clockid_t clock)
{
    struct timespec time;
    CHECK_OK(clock_gettime(clock, &time));
    return to_nanoseconds(time);
}

static inline void sleep_for(int64_t nanoseconds)
{
    struct timespec time = to_timespec(nanoseconds);
    CHECK_OK(nanosleep(&time, NULL));
}

/* Maps the start of a file, or anonymous memory if fd is -1. */
static inline void *map(size_t size, int protection, int flags, int fd)
{
    void *memory = mmap(NULL, size, protection, flags | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);
    CHECK(memory != MAP_FAILED);
    return memory;
}

static inline int create_file(const char *path, size_t size)
{
    int fd = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);
    CHECK(fd >= 0);
    CHECK_OK(ftruncate(fd, (off_t)size));
    return fd;
}

static inline void send_text(int fd, const char *text)
{
    CHECK_EQ(write(fd, text, strlen(text)), strlen(text));
}

static inline void expect_text(int fd, const char *text)
{
    char received[64] = {0};
    CHECK_EQ(read(fd, received, strlen(text)), strlen(text));
    CHECK_OK(strcmp(received, text));
}

/* The number after `prefix` on the first line of the file that begins with it. */
static inline long read_number(const char *path, const char *prefix)
{
    char line[4096];
    FILE *file = fopen(path, "r");
    CHECK(file != NULL);
    do
        CHECK(fgets(line, sizeof line, file) != NULL);
    while (strncmp(line, prefix, strlen(prefix)) != 0);
    CHECK_OK(fclose(file));
    return strtol(line + strlen(prefix), NULL, 10);
}

#endif
