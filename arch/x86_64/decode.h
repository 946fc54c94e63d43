/* What the x86-64 decoder tells the translator beyond arch/arch.h. */
#ifndef ARCH_DECODE_H
#define ARCH_DECODE_H

#include "arch/arch.h"

#include <Zydis/Zydis.h>

typedef enum {
    TREAT_COPY,
    TREAT_DROP,
    TREAT_BRANCH,
    TREAT_COUNTED_BRANCH, /* loop and jrcxz, which have only a short form */
    TREAT_JUMP,
    TREAT_JUMP_INDIRECT,
    TREAT_CALL,
    TREAT_CALL_INDIRECT,
    TREAT_RETURN,
    TREAT_SYSCALL,
    TREAT_PAUSE,
    TREAT_TRAP,  /* the processor reports the next instruction */
    TREAT_FAULT, /* never completes */
    TREAT_INVALID,
    TREAT_PRIVILEGED,
    TREAT_EMULATE,
    TREAT_ASK /* plus one of ASK_* */
} Treatment;

typedef struct {
    ZydisDecodedInstruction summary;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} FullDecode;

/* Several times slower than arch_decode; for the few instructions that are rewritten. */
void decode_fully(const Instruction *instruction, FullDecode *full);

/* The explicit memory operand, or null. */
const ZydisDecodedOperand *memory_operand(const FullDecode *full);

/* The number of the 64-bit register that contains `part`, or -1 if none does. */
int general_register(ZydisRegister part);

#endif
