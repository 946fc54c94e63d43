/* The POWER part of the runtime: the gates, and the time base. */
#include "arch/linking/gates.h"

#define LOWER_HALF "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19"
#define ALL LOWER_HALF ",20,21,22,23,24,25,26,27,28,29,30,31"

__attribute__((used)) static void define_gates(void)
{
    /* clang-format off */
    __asm__(
        GATES("std 20, %c[pc](23)\n li 20, number\n b save\n",
              "b wake\n",
              "sc\n .long 0\n")
        ".macro each_register action\n"
        "   .irp n, " LOWER_HALF ",24,25,26,27,28,29,30,31\n"
        "       \\action \\n, %c[general] + 8 * \\n(23)\n"
        "   .endr\n"
        ".endm\n"
        ".macro call function\n"
        "   bcl 20, 31, 1f\n"
        "1: mflr 12\n"
        "   addis 2, 12, (.TOC. - 1b)@ha\n"
        "   addi 2, 2, (.TOC. - 1b)@l\n"
        "   addi 12, 12, window - 1b\n"
        "   addis 23, 12, %c[mailbox] >> 16\n"
        "   addis 1, 12, %c[stack] >> 16\n"
        "   addi 1, 1, -128\n"
        "   bl \\function\n"
        "   nop\n"
        "   cmpdi 3, 0\n"
        ".endm\n"

        "save:\n"
        "   stw 20, %c[gate](23)\n"
        "   std 21, %c[resume](23)\n"
        "   each_register std\n"
        "   mtocrf 1, 22\n"
        "   mfcr 3\n mflr 4\n mfctr 5\n mfxer 6\n"
        "   std 3, %c[flags](23)\n"
        "   std 4, %c[link](23)\n"
        "   std 5, %c[count](23)\n"
        "   std 6, %c[xer](23)\n"
        "   call gates_enter\n"
        "   bne restore\n"
        "stop:\n"
        "   li 0, %c[getppid]\n"
        "   lis 3, %c[cookie] >> 16\n"
        "   ori 3, 3, %c[cookie] & 0xffff\n"
        "   sc\n"
        "wake:\n"
        "   call gates_wake\n"
        "   beq stop\n"
        "restore:\n"
        "   ld 22, %c[flags](23)\n"
        "   ld 4, %c[link](23)\n"
        "   ld 5, %c[count](23)\n"
        "   ld 6, %c[xer](23)\n"
        "   ld 7, %c[resume](23)\n"
        "   mtcr 22\n mtlr 4\n mtctr 5\n mtxer 6\n mtspr 815, 7\n"
        "   each_register ld\n"
        "   ld 20, %c[pc](23)\n"
        "   bctar 20, 0, 0\n"
        ".popsection\n"
        :
        : GATE_OPERANDS, [link] "i"(IN_MAILBOX(registers.link)),
          [count] "i"(IN_MAILBOX(registers.count)), [xer] "i"(IN_MAILBOX(registers.xer)));
    /* clang-format on */
}

long arch_runtime_syscall(const MailboxCall *call)
{
    long result;
    __asm__ volatile(".irp n, 3,4,5,6,7,8\n ld \\n, 8 * (\\n - 3)(%1)\n .endr\n"
                     "mr 0, %2\n sc\n bns 1f\n neg 3, 3\n 1: mr %0, 3"
                     : "=r"(result)
                     : "b"(call->arguments), "r"(call->number)
                     : "r0", "r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10", "r11", "r12", "ctr",
                       "xer", "cr0", "cr1", "cr5", "cr6", "cr7", "memory");
    return result;
}

_Static_assert(IN_MAILBOX(registers.vector) % 16 == 0, "lvx and stvx ignore the low bits");

/* A floating-point register is the first half of one of VSX's first 32. */
#define VECTOR_OPERANDS                                                                        \
    [at] "b"(MAILBOX->registers.vector), [vscr] "i"(VECTOR_VSCR), [vrsave] "i"(VECTOR_VRSAVE), \
        [floats] "i"(VECTOR_FLOATS), [fpscr] "i"(VECTOR_FPSCR), [low] "i"(VECTOR_LOW_HALVES)

/* clang-format off */
void arch_runtime_save_vectors(void)
{
    __asm__ volatile(
        ".machine push\n .machine power8\n"
        ".irp n, " ALL "\n"
        "   li 9, 16 * \\n\n stvx \\n, %[at], 9\n"
        "   stfd \\n, %c[floats] + 8 * \\n(%[at])\n"
        "   xxswapd \\n, \\n\n stfd \\n, %c[low] + 8 * \\n(%[at])\n xxswapd \\n, \\n\n"
        ".endr\n"
        "mfvscr 0\n li 9, %c[vscr]\n stvx 0, %[at], 9\n"
        "mfspr 9, 256\n stw 9, %c[vrsave](%[at])\n"
        "xxlor 32, 0, 0\n mffs 0\n stfd 0, %c[fpscr](%[at])\n xxlor 0, 32, 32\n"
        "lvx 0, 0, %[at]\n"
        ".machine pop"
        :
        : VECTOR_OPERANDS
        : "r9", "memory");
}

void arch_runtime_restore_vectors(void)
{
    __asm__ volatile(
        ".machine push\n .machine power8\n"
        "lfd 0, %c[fpscr](%[at])\n mtfsf 0xff, 0, 1, 0\n"
        "lwz 9, %c[vrsave](%[at])\n mtspr 256, 9\n"
        "li 9, %c[vscr]\n lvx 0, %[at], 9\n mtvscr 0\n"
        ".irp n, " ALL "\n"
        "   lfd \\n, %c[floats] + 8 * \\n(%[at])\n"
        "   li 9, %c[low] + 8 * \\n\n lxsdx 32 + \\n, %[at], 9\n xxmrghd \\n, \\n, 32 + \\n\n"
        "   li 9, 16 * \\n\n lvx \\n, %[at], 9\n"
        ".endr\n"
        ".machine pop"
        :
        : VECTOR_OPERANDS
        : "r9", "memory");
}
/* clang-format on */

/* The time base of every POWER server runs at 512 MHz. */
bool arch_runtime_answer(void)
{
    uint64_t question = MAILBOX->scratch.question;
    uint64_t count = runtime_now() * 64 / 125;
    MAILBOX->registers.general[question % ASK_TIME_BASE] =
        question >= ASK_TIME_BASE_UPPER ? count >> 32 : count;
    return true;
}
