/* The machine code of tests/programs/code.h and of tests/programs/linking. */
#ifndef TESTS_PROGRAMS_MACHINE_H
#define TESTS_PROGRAMS_MACHINE_H

#include "../check.h"

#include <ucontext.h>

enum { FUNCTION_SIZE = 8, TRAPS_PASS_INSTRUCTION = true };
#define COUNTER_RATE 4096000000
#define HIDDEN_HWCAP (1UL << 3 | 1UL << 10 | 1UL << 14) /* msa, te, gs */
#define HIDDEN_HWCAP2 UINT64_MAX

/* tend, prno, km, rion, ecctr */
static const uint32_t hidden_instructions[] = {0xb2f80000, 0xb93c0024, 0xb92e0024, 0xaa010000,
                                               0xb2e40024};

/* lgfi %r2, value; br %r14 */
static inline uint64_t function_word(uint32_t value)
{
    return 0xc0210000000007fe | (uint64_t)value << 16;
}

static inline void emit_jump(uint8_t *code, int32_t distance)
{
    memcpy(code, &(uint32_t){0xa7f40000 | (uint16_t)(distance / 2)}, 4);
}

static inline uint64_t *pc_in(void *context)
{
    return &((ucontext_t *)context)->uc_mcontext.psw.addr;
}

static inline uint64_t *register_in(void *context, unsigned number)
{
    return &((ucontext_t *)context)->uc_mcontext.gregs[number];
}

static inline uint64_t read_counter(void)
{
    uint64_t count;
    __asm__ volatile("stckf %0" : "=Q"(count) : : "cc");
    return count;
}

/* The registers that translated code takes for itself. */
enum { FIRST_TAKEN = 1, TAKEN_COUNT = 2 };
#define TAKEN "r1", "r2"

/* Sets each to its own number, and faults at `faulting`, where they are borrowed to fetch the
 * target of an execute. Sums them at `resumed`. */
#define FAULT_WITH_TAKEN(result)                     \
    __asm__ volatile("lghi %%r1, 1\n lghi %%r2, 2\n" \
                     "faulting: ex 0, 0(%%r2)\n"     \
                     "resumed: agrk %0, %%r1, %%r2"  \
                     : "=d"(result)                  \
                     :                               \
                     : TAKEN, "cc", "memory")
enum { SUMMED_FIRST = 1, SUMMED_SECOND = 2 };

#define WITH_VECTORS(code) ".machine push\n .machine z13\n" code "\n.machine pop"

/* Counts in a taken register and in both halves of a vector, until *remaining is 0. The test is
 * carried over the loop's backward branch in the condition code. */
#define COUNT_EVERYWHERE(remaining, counts)                                                 \
    __asm__ volatile(WITH_VECTORS("lghi %%r2, 0\n vzero 4\n vrepig 20, 1\n cghi %%r2, -1\n" \
                                  "loop_start: jnh loop_end\n la %%r2, 1(%%r2)\n"           \
                                  "lt %%r1, 0(%0)\n vag 4, 4, 20\n j loop_start\n"          \
                                  "loop_end: stg %%r2, 0(%1)\n vst 4, 8(%1)")               \
                     :                                                                      \
                     : "a"(remaining), "a"(counts)                                          \
                     : TAKEN, "f4", "cc", "memory")
enum { COUNTING_REGISTER = 2 };
#define SPOIL_VECTORS() __asm__ volatile(WITH_VECTORS("vone 4\n vone 20") : : : "f4")

/* Instructions that the translator rewrites, each with a known result. */
static inline void check_rewritten_instructions(void)
{
    static char from[1 << 20], to[sizeof from];
    uint64_t first, second, words[4] = {0};
    __asm__ volatile("lghi %%r0, 3\n stfle %0" : "=Q"(words) : : "r0", "cc");
    CHECK(words[0] >> (63 - 35) & 1 && !(words[0] >> (63 - 50) & 1) &&
          !(words[1] >> (127 - 73) & 1));
    __asm__ volatile("stcke %0\n stck %1" : "=Q"(words), "=Q"(first) : : "cc");
    CHECK_EQ(words[0] << 8 | words[1] >> 56, first);

    /* One mvcle, with no loop around it, moves everything. */
    memset(from, 'x', sizeof from);
    __asm__ volatile("lgr %%r2, %1\n lgr %%r3, %3\n lgr %%r4, %2\n lgr %%r5, %3\n"
                     "mvcle %%r2, %%r4, 0\n lgr %0, %%r3"
                     : "=d"(first)
                     : "d"(to), "d"(from), "d"(sizeof to)
                     : "r2", "r3", "r4", "r5", "cc", "memory");
    CHECK(first == 0 && to[sizeof to - 1] == 'x');

    __asm__ volatile("lghi %%r1, 2\n exrl %%r1, 1f\n lghi %%r1, 'z'\n exrl %%r1, 2f\n j 3f\n"
                     "1: xc 0(1, %0), 0(%0)\n 2: mvi 4(%0), 0\n 3:"
                     :
                     : "a"(to)
                     : TAKEN, "cc", "memory");
    CHECK(!to[2] && to[3] == 'x' && to[4] == 'z');

    __asm__ volatile("lghi %0, 0\n lghi %1, 0\n lghi %%r1, 5\n larl %%r2, 1f\n"
                     "1: aghi %0, 1\n bctgr %%r1, %%r2\n"
                     "lghi %%r4, 2\n lghi %%r5, 6\n larl %%r2, 2f\n"
                     "2: aghi %1, 1\n bxleg %%r1, %%r4, 0(%%r2)\n"
                     "larl %%r2, 3f\n cgibe %%r1, 8, 0(%%r2)\n lghi %1, 0\n 3:"
                     : "=&d"(first), "=&d"(second)
                     :
                     : TAKEN, "r4", "r5", "cc");
    CHECK(first == 5 && second == 4);
}

#endif
