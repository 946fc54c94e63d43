/* The tracer's side of a window (arch/window.h). Processes that share memory share a window. */
#ifndef ENGINE_TRACEE_WINDOW_H
#define ENGINE_TRACEE_WINDOW_H

#include "arch/arch.h"

typedef struct {
    int fd;
    uint32_t other_users; /* checkpoints */
    uint8_t *base;
    Mailbox *mailbox;
    Facts *facts;
    uint32_t queued_calls;
    uint32_t scratch_used;
} Window;

/* Memory that both sides can reach, for the arguments of the tracer's own system calls. */
typedef struct {
    void *local;
    uint64_t remote;
} Scratch;

enum { SCRATCH_MAX_SIZE = 128 << 10, HUGE_PAGE = 2 << 20 };

/* Linux 6.1: makes a huge page now, even where memory gets none by default. */
enum { ADVICE_COLLAPSE = 25 };

Window *window_create(const CpuModel *cpu);

/* Destroys the window if it has no other user. */
void window_release(Window *window);

/* Zeroes part of the window and gives its memory back. */
void window_clear(Window *window, uint64_t offset, uint64_t size);

/* Puts the memory around this offset on a huge page, if the kernel will. */
void window_use_huge_page(Window *window, uint64_t offset);

/* A copy of `bytes`, or zeros. Space is reused in a ring, so it lasts for one system call. */
Scratch window_scratch(Window *window, const void *bytes, size_t size);

#endif
