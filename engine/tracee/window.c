/* A window is one sparse memfd, so only the pages that are used cost memory. */
#include "engine/tracee/window.h"

#include <sys/mman.h>
#include <unistd.h>

__asm__(".pushsection .rodata\n"
        ".balign 8\n"
        ".globl runtime_start, runtime_end\n"
        "runtime_start: .incbin \"" RUNTIME_IMAGE "\"\n"
        "runtime_end:\n"
        ".popsection");
extern const uint8_t runtime_start[], runtime_end[];

_Static_assert(sizeof(Mailbox) < 0x8000, "the runtime's stack follows the mailbox");
_Static_assert(sizeof(Facts) <= WINDOW_STORE_FILTER - WINDOW_FACTS, "the filter follows the facts");

static uint8_t *map_aligned(int fd)
{
    uint8_t *room =
        mmap(NULL, WINDOW_SIZE + HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    must(room == MAP_FAILED ? -1 : 0, "map 12 GiB of address space (is `ulimit -v` set?)");
    munmap(room, WINDOW_SIZE + HUGE_PAGE);
    /* Only a hint: if another thread has taken the place meanwhile, any will do. */
    uint8_t *base = mmap((void *)align_up((uint64_t)room, HUGE_PAGE), WINDOW_SIZE,
                         PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    must(base == MAP_FAILED ? -1 : 0, "map shared memory");
    return base;
}

Window *window_create(const CpuModel *cpu)
{
    Window *window = allocate_zeroed(sizeof *window);
    window->fd = (int)must(memfd_create("reprise", MFD_CLOEXEC), "create shared memory");
    must(ftruncate(window->fd, WINDOW_SIZE), "size shared memory (is `ulimit -f` set?)");
    window->base = map_aligned(window->fd);
    madvise(window->base, WINDOW_SIZE, MADV_DONTDUMP);
    window->mailbox = (Mailbox *)(window->base + WINDOW_MAILBOX);
    window->facts = (Facts *)(window->base + WINDOW_FACTS);
    window->facts->page_size = (uint64_t)getpagesize();
    window->facts->cpu = *cpu;
    memcpy(window->base + WINDOW_RUNTIME, runtime_start,
           (uintptr_t)runtime_end - (uintptr_t)runtime_start);
    arch_publish_code(window->base, (uintptr_t)runtime_end - (uintptr_t)runtime_start);
    return window;
}

void window_release(Window *window)
{
    if (window->other_users--)
        return;
    close(window->fd);
    munmap(window->base, WINDOW_SIZE);
    free(window);
}

void window_clear(Window *window, uint64_t offset, uint64_t size)
{
    must(madvise(window->base + offset, size, MADV_REMOVE), "release shared memory");
}

void window_use_huge_page(Window *window, uint64_t offset)
{
    uint8_t *start = window->base + align_down(offset, HUGE_PAGE);
    (void)*(volatile uint8_t *)start; /* it does not work on a hole */
    madvise(start, HUGE_PAGE, ADVICE_COLLAPSE);
}

Scratch window_scratch(Window *window, const void *bytes, size_t size)
{
    if (window->scratch_used + size > WINDOW_DISPATCH - WINDOW_SCRATCH)
        window->scratch_used = 0;
    uint64_t offset = WINDOW_SCRATCH + window->scratch_used;
    window->scratch_used += (uint32_t)align_up(size, 16);
    if (bytes)
        memcpy(window->base + offset, bytes, size);
    else
        memset(window->base + offset, 0, size);
    return (Scratch){window->base + offset, ARCH_WINDOW + offset};
}
