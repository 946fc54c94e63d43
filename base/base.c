/* Messages and allocation. Running out of memory ends Reprise, so no caller checks for it. */
#include "base/base.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void print_message(const char *pattern, va_list arguments)
{
    char line[2048];
    vsnprintf(line, sizeof line, pattern, arguments);
    fflush(stdout);
    fprintf(stderr, "reprise: %s\n", line);
}

void notice(const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    print_message(pattern, arguments);
    va_end(arguments);
}

void fail(const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    print_message(pattern, arguments);
    va_end(arguments);
    exit(EXIT_REPRISE);
}

long must(long result, const char *action)
{
    if (result < 0)
        fail("cannot %s: %s", action, strerror(errno));
    return result;
}

static void *or_out_of_memory(void *block)
{
    if (!block)
        fail("out of memory");
    return block;
}

void *allocate_zeroed(size_t size)
{
    return or_out_of_memory(calloc(1, size ? size : 1));
}

void *allocate_shared(size_t size)
{
    void *block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED)
        fail("out of memory");
    return block;
}

void *reallocate(void *block, size_t size)
{
    return or_out_of_memory(realloc(block, size ? size : 1));
}

void *duplicate(const void *block, size_t size)
{
    void *copy = reallocate(NULL, size);
    return size ? memcpy(copy, block, size) : copy;
}

char *format_text(const char *pattern, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, pattern);
    int length = vasprintf(&text, pattern, arguments);
    va_end(arguments);
    return or_out_of_memory(length < 0 ? NULL : text);
}

bool starts_with_any(const char *text, const char *const prefixes[])
{
    while (*prefixes && strncmp(text, *prefixes, strlen(*prefixes)) != 0)
        prefixes++;
    return *prefixes != NULL;
}

char *read_text_file(const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *text = NULL;
    size_t capacity = 0;
    if (getdelim(&text, &capacity, '\0', file) < 0) {
        free(text);
        text = NULL;
    }
    fclose(file);
    return text;
}

bool write_fully(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

int exit_status_of(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

uint64_t wall_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}
