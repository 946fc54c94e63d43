/* The register file at exec, and as the kernel and gdb lay it out. */
#include "arch/linking/port.h"

#include <asm/ptrace.h>
#include <elf.h>

/* 64-bit, little-endian user mode, with floating point, VMX and VSX. */
#define USER_STATE 0x800000000280f033

void arch_registers_at_exec(Registers *registers, uint64_t pc, uint64_t stack)
{
    const uint32_t non_java_mode = 1 << 16;
    *registers =
        (Registers){.general = {[REGISTER_STACK] = stack, [REGISTER_ENTRY] = pc}, .pc = pc};
    memcpy(registers->vector + VECTOR_VSCR, &non_java_mode, sizeof non_java_mode);
}

void arch_registers_sanitise(Registers *registers, const CpuModel *cpu)
{
    enum { PADDING = 12 };
    (void)cpu;
    registers->flags = (uint32_t)registers->flags;
    registers->xer = (uint32_t)registers->xer;
    memset(registers->vector + VECTOR_VRSAVE - PADDING, 0, PADDING);
    memset(registers->vector + VECTOR_FLOATS - PADDING, 0, PADDING);
}

void registers_from_kernel(Registers *registers, const elf_gregset_t general)
{
    memcpy(registers->general, general, sizeof registers->general);
    registers->pc = general[PT_NIP];
    registers->flags = general[PT_CCR];
    registers->link = general[PT_LNK];
    registers->count = general[PT_CTR];
    registers->xer = general[PT_XER];
}

void arch_core_registers(const Registers *registers, elf_gregset_t general)
{
    memset(general, 0, sizeof(elf_gregset_t));
    memcpy(general, registers->general, sizeof registers->general);
    general[PT_NIP] = registers->pc;
    general[PT_MSR] = USER_STATE;
    general[PT_CCR] = registers->flags;
    general[PT_LNK] = registers->link;
    general[PT_CTR] = registers->count;
    general[PT_XER] = registers->xer;
}

const RegisterSet register_sets[] = {
    REGISTER_SET(NT_FPREGSET, VECTOR_FLOATS, VECTOR_LOW_HALVES - VECTOR_FLOATS),
    REGISTER_SET(NT_PPC_VMX, 0, VECTOR_FLOATS),
    REGISTER_SET(NT_PPC_VSX, VECTOR_LOW_HALVES, VECTOR_SIZE - VECTOR_LOW_HALVES),
    {0}};

static const Bank core[] = {{"r*", "uint64", 8, AT(general), 8, 0, 32},
                            {"pc", "code_ptr", 8, AT(pc), 0, 0, 0},
                            {"msr", "uint64", 8, AT_KERNEL(PT_MSR * 8), 0, 0, 0},
                            {"cr", "uint32", 4, AT(flags), 0, 0, 0},
                            {"lr", "code_ptr", 8, AT(link), 0, 0, 0},
                            {"ctr", "uint64", 8, AT(count), 0, 0, 0},
                            {"xer", "uint32", 4, AT(xer), 0, 0, 0},
                            {0}};
static const Bank fpu[] = {{"f*", "ieee_double", 8, AT(vector[VECTOR_FLOATS]), 8, 0, 32},
                           {"fpscr", "uint64", 8, AT(vector[VECTOR_FPSCR]), 0, 0, 0},
                           {0}};
static const Bank altivec[] = {{"vr*", "lanes", 16, AT(vector), 16, 0, 32},
                               {"vscr vrsave", "uint32", 4, AT(vector[VECTOR_VSCR]), 16, 0, 0},
                               {0}};
static const Bank vsx[] = {{"vs*h", "uint64", 8, AT(vector[VECTOR_LOW_HALVES]), 8, 0, 32}, {0}};

static const Feature features[] = {{"core", core, NULL},
                                   {"fpu", fpu, NULL},
                                   {"altivec", altivec, define_lanes},
                                   {"vsx", vsx, NULL}};

const TargetDescription target_description = {"powerpc:common64", "power", features,
                                              COUNT_OF(features)};
