/* The machine code of tests/programs/code.h and of tests/programs/linking. */
#ifndef TESTS_PROGRAMS_MACHINE_H
#define TESTS_PROGRAMS_MACHINE_H

#include "../check.h"

#include <ucontext.h>

enum { FUNCTION_SIZE = 8, TRAPS_PASS_INSTRUCTION = false };
#define COUNTER_RATE 512000000
/* Performance counters; then htm, tar, darn, scv, ISA 3.1 and mma. */
#define HIDDEN_HWCAP (1UL << 6)
#define HIDDEN_HWCAP2 (1UL << 30 | 1UL << 26 | 3UL << 20 | 3UL << 17)

/* tbegin.; mfspr of the CPU's number, of tar and of a performance counter; scv. */
static const uint32_t hidden_instructions[] = {0x7c00051d, 0x7c6342a6, 0x7c6fcaa6, 0x7c63c2a6,
                                               0x44000001};

/* li r3, value; blr */
static inline uint64_t function_word(uint32_t value)
{
    return 0x4e80002038600000 | value;
}

static inline void emit_jump(uint8_t *code, int32_t distance)
{
    memcpy(code, &(uint32_t){0x48000000 | ((uint32_t)distance & 0x3fffffc)}, 4);
}

static inline uint64_t *register_in(void *context, unsigned number)
{
    return &((ucontext_t *)context)->uc_mcontext.gp_regs[number];
}

static inline uint64_t *pc_in(void *context)
{
    return register_in(context, 32);
}

static inline uint64_t read_counter(void)
{
    return __builtin_ppc_get_timebase();
}

static inline uint64_t load_linked(uint64_t *word)
{
    uint64_t value;
    __asm__ volatile("ldarx %0, 0, %1" : "=r"(value) : "r"(word) : "memory");
    return value;
}

static inline bool store_conditional(uint64_t *word, uint64_t value)
{
    uint32_t conditions;
    __asm__ volatile("stdcx. %2, 0, %1\n mfcr %0"
                     : "=r"(conditions)
                     : "r"(word), "r"(value)
                     : "cr0", "memory");
    return conditions >> 29 & 1;
}

/* The registers that translated code takes for itself. */
enum { FIRST_TAKEN = 20, TAKEN_COUNT = 4 };
#define TAKEN "r20", "r21", "r22", "r23"

/* Sets each to its own number, loads through the first at `faulting`, and sums two at `resumed`. */
#define FAULT_WITH_TAKEN(result)                                       \
    __asm__ volatile("li 20, 20\n li 21, 21\n li 22, 22\n li 23, 23\n" \
                     "faulting: lwz 23, 0(20)\n"                       \
                     "resumed: add %0, 22, 23"                         \
                     : "=r"(result)                                    \
                     :                                                 \
                     : TAKEN, "memory")
enum { SUMMED_FIRST = 22, SUMMED_SECOND = 23 };

/* Counts in a taken register and in both halves of a vector, until *remaining is 0. The test is
 * carried over the loop's backward branch in cr7, which translated code borrows. */
#define COUNT_EVERYWHERE(remaining, counts)                                           \
    __asm__ volatile("li 23, 0\n li 20, 1\n mtvsrd 33, 20\n xxspltd 33, 33, 0\n"      \
                     "xxlxor 10, 10, 10\n cmpdi 7, 20, 0\n"                           \
                     "loop_start: ble 7, loop_end\n add 23, 23, 20\n lwz 21, 0(%0)\n" \
                     "xxlor 32, 10, 10\n vaddudm 0, 0, 1\n xxlor 10, 32, 32\n"        \
                     "cmpwi 7, 21, 0\n b loop_start\n"                                \
                     "loop_end: std 23, 0(%1)\n li 22, 8\n stxvd2x 10, %1, 22"        \
                     :                                                                \
                     : "b"(remaining), "b"(counts)                                    \
                     : TAKEN, "vs10", "v0", "v1", "cr7", "memory")
enum { COUNTING_REGISTER = 23 };
#define SPOIL_VECTORS() __asm__ volatile("xxlnor 10, 10, 10\n vspltisb 1, 9" : : : "vs10", "v1")

/* Instructions that the translator rewrites, each with a known result. */
static inline void check_rewritten_instructions(void)
{
    uint64_t first, second;
    __asm__ volatile(".long 0x7e8105e6\n mr %0, 20\n .long 0x7e8105e6\n mr %1, 20" /* darn r20, 1 */
                     : "=r"(first), "=r"(second)
                     :
                     : TAKEN);
    CHECK(first != second);
    SAY("darn gave %" PRIx64, first);
    __asm__ volatile(
        "li %0, 0\n li 20, 5\n mtctr 20\n"
        "1: addi %0, %0, 1\n cmpdi %0, 9\n bdnzf 2, 1b\n"                  /* ends by the count */
        "bcl 20, 31, 2f\n 2: mflr 21\n .long 0x4ec00004\n subf %1, 21, 22" /* lnia r22 */
        : "=&b"(first), "=r"(second)
        :
        : TAKEN, "ctr", "lr", "cr0");
    CHECK(first == 5 && second == 8);
    _Alignas(16) unsigned __int128 wide = 7;
    CHECK(__sync_bool_compare_and_swap(&wide, 7, (unsigned __int128)3 << 64));
    CHECK(wide >> 64 == 3 && (uint64_t)wide == 0);
}

#endif
