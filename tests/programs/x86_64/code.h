/* The smallest JIT: a function that returns a constant, and access to a signal's registers. */
#ifndef TESTS_PROGRAMS_X86_64_CODE_H
#define TESTS_PROGRAMS_X86_64_CODE_H

#include "../check.h"

#include <ucontext.h>

#define PROT_RX (PROT_READ | PROT_EXEC)
#define PROT_RWX (PROT_RW | PROT_EXEC)

enum { MOV_EAX = 0xb8, RET = 0xc3, FUNCTION_SIZE = 6, RED_ZONE = 128 };

/* mov $value, %eax; ret: as a little-endian word. */
static inline uint64_t function_word(uint32_t value)
{
    return MOV_EAX | (uint64_t)value << 8 | (uint64_t)RET << 40;
}

static inline void emit_function(uint8_t *code, uint32_t value)
{
    uint64_t word = function_word(value);
    memcpy(code, &word, FUNCTION_SIZE);
}

static inline uint32_t call(const uint8_t *code)
{
    atomic_signal_fence(memory_order_seq_cst); /* The compiler does not know that code is read. */
    return ((uint32_t(*)(void))(uintptr_t)code)();
}

static inline greg_t *registers_of(void *context)
{
    return ((ucontext_t *)context)->uc_mcontext.gregs;
}

#endif
