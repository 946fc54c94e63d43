/* The machine code of tests/programs/code.h and of tests/programs/linking. */
#ifndef TESTS_PROGRAMS_MACHINE_H
#define TESTS_PROGRAMS_MACHINE_H

#include "../check.h"

#include <ucontext.h>

enum { FUNCTION_SIZE = 8, TRAPS_PASS_INSTRUCTION = false };
#define COUNTER_RATE 1000000000
#define HIDDEN_HWCAP (1UL << 11 | 1UL << 22 | 3UL << 30)  /* cpuid, sve, paca, pacg */
#define HIDDEN_HWCAP2 (1UL << 16 | 1UL << 18 | 1UL << 23) /* rng, mte, sme */

/* mrs of midr_el1 and rndr; rdvl; pacia; smstart. */
static const uint32_t hidden_instructions[] = {0xd5380000, 0xd53b2400, 0x04bf5020, 0xdac10020,
                                               0xd503477f};

/* mov w0, #value; ret */
static inline uint64_t function_word(uint32_t value)
{
    return 0xd65f03c052800000 | value << 5;
}

static inline void emit_jump(uint8_t *code, int32_t distance)
{
    memcpy(code, &(uint32_t){0x14000000 | ((uint32_t)distance >> 2 & 0x3ffffff)}, 4);
}

static inline uint64_t *pc_in(void *context)
{
    return (uint64_t *)&((ucontext_t *)context)->uc_mcontext.pc;
}

static inline uint64_t *register_in(void *context, unsigned number)
{
    return (uint64_t *)&((ucontext_t *)context)->uc_mcontext.regs[number];
}

static inline uint64_t read_counter(void)
{
    uint64_t count;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
}

static inline uint64_t load_linked(uint64_t *word)
{
    uint64_t value;
    __asm__ volatile("ldaxr %0, %1" : "=r"(value) : "Q"(*word) : "memory");
    return value;
}

static inline bool store_conditional(uint64_t *word, uint64_t value)
{
    uint32_t failed;
    __asm__ volatile("stlxr %w0, %2, %1" : "=&r"(failed), "+Q"(*word) : "r"(value) : "memory");
    return !failed;
}

/* The registers that translated code takes for itself. */
enum { FIRST_TAKEN = 16, TAKEN_COUNT = 3 };
#define TAKEN "x16", "x17", "x18"

/* Sets each to its own number, loads through the first at `faulting`, and sums two at `resumed`. */
#define FAULT_WITH_TAKEN(result)                                 \
    __asm__ volatile("mov x16, 16\n mov x17, 17\n mov x18, 18\n" \
                     "faulting: ldp x17, x18, [x16]\n"           \
                     "resumed: add x16, x17, x18\n mov %0, x16"  \
                     : "=r"(result)                              \
                     :                                           \
                     : TAKEN, "memory")
enum { SUMMED_FIRST = 17, SUMMED_SECOND = 18 };

/* Counts in a taken register and in both halves of a vector, until *remaining is 0. */
#define COUNT_EVERYWHERE(remaining, counts)                                         \
    __asm__ volatile("mov x18, 0\n mov x16, 1\n movi v20.2d, 0\n dup v21.2d, x16\n" \
                     "loop_start: add x18, x18, x16\n ldr w17, [%0]\n cmp w17, 0\n" \
                     "add v20.2d, v20.2d, v21.2d\n b.gt loop_start\n"               \
                     "loop_end: str x18, [%1]\n stur q20, [%1, 8]"                  \
                     :                                                              \
                     : "r"(remaining), "r"(counts)                                  \
                     : TAKEN, "v20", "v21", "cc", "memory")
enum { COUNTING_REGISTER = 18 };
#define SPOIL_VECTORS() __asm__ volatile("movi v20.16b, 7\n movi v21.16b, 9" : : : "v20", "v21")

/* Instructions that the translator rewrites, each with a known result. */
static inline void check_rewritten_instructions(void)
{
    _Alignas(64) uint8_t blocks[192];
    uint64_t literal, pair[2] __attribute__((aligned(16))) = {1, 2};
    uint32_t failed, failed_after_clearing;
    memset(blocks, 1, sizeof blocks);
    __asm__ volatile("dc zva, %0" : : "r"(blocks + 70) : "memory");
    CHECK(blocks[63] && !blocks[64] && !blocks[127] && blocks[128]);
    __asm__ volatile("ldr x18, 1f\n adr x17, 2f\n tbnz x18, 1, 3f\n br x17\n"
                     "1: .quad 0x1122334455667788\n 3: udf 0\n 2: mov %0, x18"
                     : "=r"(literal)
                     :
                     : TAKEN);
    CHECK_EQ(literal, 0x1122334455667788);
    __asm__ volatile("ldxp x16, x17, %2\n stxp w18, x17, x16, %2\n mov %w0, w18\n"
                     "ldxr x16, %2\n clrex\n stxr %w1, xzr, %2"
                     : "=&r"(failed), "=&r"(failed_after_clearing), "+Q"(pair)
                     :
                     : TAKEN);
    CHECK(!failed && failed_after_clearing && pair[0] == 2 && pair[1] == 1);
}

#endif
