/* The inline functions that differ only in the numbers of registers. It ends each isa.h. */
#ifndef ARCH_LINKING_ACCESSORS_H
#define ARCH_LINKING_ACCESSORS_H

static inline uint64_t arch_stack_pointer(const Registers *registers)
{
    return registers->general[REGISTER_STACK];
}

static inline uint64_t arch_syscall_argument(const Registers *registers, unsigned index)
{
    return registers->general[REGISTER_ARGUMENTS + index];
}

static inline uint64_t arch_bytecode_pointer(const Registers *registers)
{
    return registers->general[REGISTER_BYTECODE];
}

static inline uint64_t arch_jvm_thread_pointer(const Registers *registers)
{
    return registers->general[REGISTER_JVM_THREAD];
}

/* In the runtime, between two bytecodes: the method, which the interpreter's frame holds. */
static inline uint64_t arch_interpreted_method(const Registers *registers)
{
    const uint64_t *top = FRAMES_ARE_CHAINED
                              ? *(const uint64_t **)registers->general[REGISTER_STACK]
                              : (const uint64_t *)registers->general[REGISTER_FRAME] + 2;
    return top[METHOD_SLOT];
}

static inline void arch_drop_reservation(Registers *registers)
{
    registers->hidden.reservation = 0;
}

#endif
