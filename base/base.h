/* What every layer needs: messages, allocation that cannot return null, and seeded randomness. */
#ifndef BASE_BASE_H
#define BASE_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { EXIT_HUNG = 124, EXIT_REPRISE = 125, EXIT_NOT_EXECUTABLE = 126, EXIT_NOT_FOUND = 127 };

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))

#define KIB ((uint64_t)1 << 10)
#define MIB ((uint64_t)1 << 20)
#define GIB ((uint64_t)1 << 30)
#define MICROSECOND ((uint64_t)1000)
#define MILLISECOND ((uint64_t)1000000)
#define SECOND ((uint64_t)1000000000)
#define NEVER UINT64_MAX

/* Both print "reprise: " and a line on stderr; fail then exits with EXIT_REPRISE. */
void notice(const char *pattern, ...) PRINTF_LIKE(1);
_Noreturn void fail(const char *pattern, ...) PRINTF_LIKE(1);

/* Returns result, or fails with "cannot <action>" and errno's text if it is negative. */
long must(long result, const char *action);

void *allocate_zeroed(size_t size) __attribute__((returns_nonnull));
/* Zeroed too, and shared with the processes that are forked afterwards. It is never freed. */
void *allocate_shared(size_t size) __attribute__((returns_nonnull));
void *reallocate(void *block, size_t size) __attribute__((returns_nonnull));
void *duplicate(const void *block, size_t size) __attribute__((returns_nonnull));
char *format_text(const char *pattern, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

/* The list ends with null. */
bool starts_with_any(const char *text, const char *const prefixes[]);

/* The whole of a small file, NUL-terminated, or null. */
char *read_text_file(const char *path);
bool write_fully(int fd, const void *bytes, size_t size);

/* A wait status as a shell reports it. */
int exit_status_of(int wait_status);

/* The host's monotonic clock, in nanoseconds. */
uint64_t wall_now(void);

static inline uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t saturating_add(uint64_t a, uint64_t b)
{
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

static inline uint64_t align_down(uint64_t value, uint64_t alignment)
{
    return value & ~(alignment - 1);
}

static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return align_down(value + alignment - 1, alignment);
}

/* SplitMix64: the whole state is one word, so a generator copies with the model that holds it. */
static inline uint64_t random_next(uint64_t *state)
{
    uint64_t mixed = *state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
}

static inline uint64_t random_below(uint64_t *state, uint64_t bound)
{
    return random_next(state) % bound;
}

/* From 1 up to 2^bits, with each order of magnitude as likely as the next. */
static inline uint64_t random_magnitude(uint64_t *state, uint64_t bits)
{
    uint64_t bound = (uint64_t)2 << random_below(state, bits);
    return 1 + random_below(state, bound);
}

/* The same for the same two numbers. */
static inline uint64_t random_mix(uint64_t first, uint64_t second)
{
    uint64_t state = random_next(&first) ^ second;
    return random_next(&state);
}

#endif
