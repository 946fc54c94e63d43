/* The register file as a value: its state at exec, its digest and its printed form. */
#include "arch/arch.h"
#include "vector_state.h"

#include <xxhash.h>

/* Carry, parity, adjust, zero, sign, direction, overflow, alignment check and ID. */
enum { PROGRAM_FLAGS = 0x240cd5, FIXED_FLAGS = 0x202 };

void arch_registers_at_exec(Registers *registers, uint64_t pc, uint64_t stack)
{
    const uint16_t x87_control = 0x37f;
    const uint32_t mxcsr = 0x1f80;
    *registers = (Registers){.general[RSP] = stack, .pc = pc, .flags = FIXED_FLAGS};
    memcpy(registers->vector, &x87_control, sizeof x87_control);
    memcpy(registers->vector + STATE_MXCSR, &mxcsr, sizeof mxcsr);
}

void arch_set_stack_pointer(Registers *registers, uint64_t stack)
{
    registers->general[RSP] = stack;
}

uint32_t arch_registers_digest(const Registers *registers)
{
    uint64_t vectors = XXH3_64bits(registers->vector + STATE_XMM, STATE_LEGACY_END - STATE_XMM);
    return (uint32_t)XXH3_64bits_withSeed(registers, offsetof(Registers, padding), vectors);
}

void arch_registers_print(const Registers *registers, FILE *out)
{
    static const char *const names[] = {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi",
                                        "r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        fprintf(out, "  %-3s %016lx%s", names[i], registers->general[i], i % 4 == 3 ? "\n" : "");
    fprintf(out, "  rip %016lx  efl %016lx  fs  %016lx\n", registers->pc, registers->flags,
            registers->tls);
}

void arch_registers_sanitise(Registers *registers, const CpuModel *cpu)
{
    registers->flags = (registers->flags & PROGRAM_FLAGS) | FIXED_FLAGS;
    registers->vector[STATE_HEADER] &= (uint8_t)cpu->state_mask;
    memset(registers->vector + STATE_HEADER + 1, 0, STATE_HEADER_END - STATE_HEADER - 1);
    memset(registers->vector + STATE_MXCSR + 2, 0, 2);
}
