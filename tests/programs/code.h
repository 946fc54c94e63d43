/* The smallest JIT: a function that returns a constant below 2^15. It flushes no instruction cache,
 * as on the processors that need none. */
#ifndef TESTS_PROGRAMS_CODE_H
#define TESTS_PROGRAMS_CODE_H

#include "machine.h"

#define PROT_RX (PROT_READ | PROT_EXEC)
#define PROT_RWX (PROT_RW | PROT_EXEC)

static inline void emit_function(uint8_t *code, uint32_t value)
{
    uint64_t word = function_word(value);
    memcpy(code, &word, FUNCTION_SIZE);
}

static inline bool holds_function(const uint8_t *code, uint32_t value)
{
    uint64_t word = function_word(value);
    return memcmp(code, &word, FUNCTION_SIZE) == 0;
}

static inline uint32_t call(const uint8_t *code)
{
    atomic_signal_fence(memory_order_seq_cst); /* The compiler does not know that code is read. */
    return ((uint32_t(*)(void))(uintptr_t)code)();
}

#endif
