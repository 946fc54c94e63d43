/* The machine code of tests/programs/code.h, and access to a signal's registers. */
#ifndef TESTS_PROGRAMS_MACHINE_H
#define TESTS_PROGRAMS_MACHINE_H

#include "../check.h"

#include <ucontext.h>

enum { MOV_EAX = 0xb8, RET = 0xc3, FUNCTION_SIZE = 6, RED_ZONE = 128 };

/* mov $value, %eax; ret: as a little-endian word. */
static inline uint64_t function_word(uint32_t value)
{
    return MOV_EAX | (uint64_t)value << 8 | (uint64_t)RET << 40;
}

static inline void emit_jump(uint8_t *code, int32_t distance)
{
    enum { JMP_REL32 = 0xe9, JMP_SIZE = 5 };
    distance -= JMP_SIZE;
    code[0] = JMP_REL32;
    memcpy(code + 1, &distance, sizeof distance);
}

static inline greg_t *registers_of(void *context)
{
    return ((ucontext_t *)context)->uc_mcontext.gregs;
}

#endif
