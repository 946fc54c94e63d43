/* The register file at exec, and as the kernel and gdb lay it out. */
#include "arch/linking/port.h"

#include <elf.h>

/* The first word of the PSW: problem state, with 64-bit addresses. */
#define USER_STATE 0x0705000180000000

/* The kernel's set has the PSW, then the general and access registers as Registers has them. */
enum { PSW_FLAGS_SHIFT = 40, PSW_WORDS = 2 };

void arch_registers_at_exec(Registers *registers, uint64_t pc, uint64_t stack)
{
    *registers = (Registers){.general[REGISTER_STACK] = stack, .pc = pc};
}

/* Loading a reserved bit or rounding mode into the floating-point control word would trap. */
void arch_registers_sanitise(Registers *registers, const CpuModel *cpu)
{
    enum { ROUNDING = 7, LAST_PLAIN_ROUNDING = 3 };
    (void)cpu;
    registers->flags &= PROGRAM_FLAGS;
    uint32_t control[2];
    memcpy(control, registers->vector, sizeof control);
    control[0] &= 0xfcfcff77;
    if ((control[0] & ROUNDING) != ROUNDING)
        control[0] &= ~(uint32_t)ROUNDING | LAST_PLAIN_ROUNDING;
    control[1] = 0;
    memcpy(registers->vector, control, sizeof control);
}

void registers_from_kernel(Registers *registers, const elf_gregset_t general)
{
    registers->flags = general[0] >> PSW_FLAGS_SHIFT & PROGRAM_FLAGS;
    registers->pc = general[1];
    memcpy(registers, general + PSW_WORDS, offsetof(Registers, pc));
}

void arch_core_registers(const Registers *registers, elf_gregset_t general)
{
    memset(general, 0, sizeof(elf_gregset_t));
    general[0] = USER_STATE | registers->flags << PSW_FLAGS_SHIFT;
    general[1] = registers->pc;
    memcpy(general + PSW_WORDS, registers, offsetof(Registers, pc));
}

const RegisterSet register_sets[] = {
    REGISTER_SET(NT_FPREGSET, 0, VECTOR_LOW_HALVES),
    REGISTER_SET(NT_S390_VXRS_LOW, VECTOR_LOW_HALVES, VECTOR_HIGH - VECTOR_LOW_HALVES),
    REGISTER_SET(NT_S390_VXRS_HIGH, VECTOR_HIGH, VECTOR_SIZE - VECTOR_HIGH),
    {0}};

static const Bank core[] = {{"pswm pswa", "uint64", 8, AT_KERNEL(0), 8, 0, 0},
                            {"r*", "uint64", 8, AT(general), 8, 0, 16},
                            {0}};
static const Bank acr[] = {{"acr*", "uint32", 4, AT(access), 4, 0, 16}, {0}};
static const Bank fpr[] = {{"fpc", "uint32", 4, AT(vector), 0, 0, 0},
                           {"f*", "ieee_double", 8, AT(vector[VECTOR_FLOATS]), 8, 0, 16},
                           {0}};
static const Bank vx[] = {{"v*l", "uint64", 8, AT(vector[VECTOR_LOW_HALVES]), 8, 0, 16},
                          {"v*", "lanes", 16, AT(vector[VECTOR_HIGH]), 16, 16, 16},
                          {0}};

static const Feature features[] = {
    {"core", core, NULL}, {"acr", acr, NULL}, {"fpr", fpr, NULL}, {"vx", vx, define_lanes}};

const TargetDescription target_description = {"s390:64-bit", "s390", features, COUNT_OF(features)};
