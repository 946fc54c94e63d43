/* The kernel's exec finds the program, checks it and runs any #! line. We then take what it put on
 * the stack, throw its layout away, and load the program again at addresses of our own. */
#ifndef ENGINE_KERNEL_LOADER_H
#define ENGINE_KERNEL_LOADER_H

#include "engine/kernel/call.h"

#include <elf.h>

typedef struct {
    Strings arguments;
    Strings environment;
    VECTOR(Elf64_auxv_t) auxv;
    Strings auxv_texts; /* for the entries that point at one, in order */
} Invocation;

typedef struct {
    uint64_t program_headers;
    uint64_t entry;
    uint64_t interpreter_base;
    uint64_t first_pc;
    uint64_t start;
    uint64_t end;
    bool executable_stack;
} Image;

/* stack.c */

/* From a process fresh from exec. */
Invocation invocation_read(const Tracee *tracee);
void invocation_free(Invocation *invocation);

/* Maps and fills the stack; returns the stack pointer. */
uint64_t stack_build(Kernel *kernel, const Task *task, const Invocation *invocation,
                     const Image *image);

/* loader.c */

Image image_load(Kernel *kernel, const Task *task);

#endif
