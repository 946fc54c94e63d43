/* The AArch64 part of the runtime: the gates, and the counter. */
#include "arch/linking/gates.h"

__attribute__((used)) static void define_gates(void)
{
    /* clang-format off */
    __asm__(
        GATES("str x16, [x18, %c[pc]]\n mov w16, number\n b save\n",
              "b wake\n",
              "svc 0\n udf 0\n")
        ".macro each_pair action\n"
        "   .irp pair, \"0,1\",\"2,3\",\"4,5\",\"6,7\",\"8,9\",\"10,11\",\"12,13\",\"14,15\","
                      "\"19,20\",\"21,22\",\"23,24\",\"25,26\",\"27,28\",\"29,30\"\n"
        "       move_pair \\action, \\pair\n"
        "   .endr\n"
        ".endm\n"
        ".macro move_pair action, first, second\n"
        "   \\action x\\first, x\\second, [x18, %c[general] + 8 * \\first]\n"
        ".endm\n"
        ".macro call function\n"
        "   adrp x16, window + %c[stack]\n"
        "   mov sp, x16\n"
        "   bl \\function\n"
        ".endm\n"

        "save:\n"
        "   str w16, [x18, %c[gate]]\n"
        "   str x17, [x18, %c[resume]]\n"
        "   each_pair stp\n"
        "   mov x16, sp\n"
        "   str x16, [x18, %c[general] + 8 * 31]\n"
        "   mrs x16, nzcv\n"
        "   str x16, [x18, %c[flags]]\n"
        "   call gates_enter\n"
        "   tbnz w0, 0, restore\n"
        "stop:\n"
        "   mov x8, %c[getppid]\n"
        "   mov x0, %c[cookie] & 0xffff\n"
        "   movk x0, %c[cookie] >> 16, lsl 16\n"
        "   svc 0\n"
        "wake:\n"
        "   call gates_wake\n"
        "   tbz w0, 0, stop\n"
        "restore:\n"
        "   adrp x18, window + %c[mailbox]\n"
        "   ldr x16, [x18, %c[flags]]\n"
        "   msr nzcv, x16\n"
        "   ldr x16, [x18, %c[general] + 8 * 31]\n"
        "   mov sp, x16\n"
        "   each_pair ldp\n"
        "   ldr x16, [x18, %c[pc]]\n"
        "   ldr x17, [x18, %c[resume]]\n"
        "   br x17\n"
        ".popsection\n"
        :
        : GATE_OPERANDS);
    /* clang-format on */
}

long arch_runtime_syscall(const MailboxCall *call)
{
    long result;
    __asm__ volatile("ldp x0, x1, [%1]\n ldp x2, x3, [%1, 16]\n ldp x4, x5, [%1, 32]\n"
                     "mov x8, %2\n svc 0\n mov %0, x0"
                     : "=r"(result)
                     : "r"(call->arguments), "r"(call->number)
                     : "x0", "x1", "x2", "x3", "x4", "x5", "x8", "memory");
    return result;
}

/* Leaves the pointer, which is operand 0, at the status word. */
#define EACH_VECTOR(action)                                                                    \
    ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29," \
    "30,31\n" action " q\\n, [%0], 16\n.endr\n"

void arch_runtime_save_vectors(void)
{
    uint8_t *at = MAILBOX->registers.vector;
    __asm__ volatile(EACH_VECTOR("str") "mrs x9, fpsr\n mrs x10, fpcr\n stp w9, w10, [%0]"
                     : "+r"(at)
                     :
                     : "x9", "x10", "memory");
}

void arch_runtime_restore_vectors(void)
{
    const uint8_t *at = MAILBOX->registers.vector;
    __asm__ volatile(EACH_VECTOR("ldr") "ldp w9, w10, [%0]\n msr fpsr, x9\n msr fpcr, x10\n"
                                        "msr tpidr_el0, %1"
                     : "+&r"(at)
                     : "r"(MAILBOX->registers.tls)
                     : "x9", "x10", "memory");
}

bool arch_runtime_answer(void)
{
    MAILBOX->registers.general[MAILBOX->scratch.question % ASK_COUNTER] = runtime_now();
    return true;
}
