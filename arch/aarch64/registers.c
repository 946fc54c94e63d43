/* The register file at exec, and as the kernel and gdb lay it out. */
#include "arch/linking/port.h"

#include <elf.h>

#define PROGRAM_FLAGS 0xf0000000 /* N, Z, C and V */

void arch_registers_at_exec(Registers *registers, uint64_t pc, uint64_t stack)
{
    *registers = (Registers){.general[REGISTER_STACK] = stack, .pc = pc};
}

void arch_registers_sanitise(Registers *registers, const CpuModel *cpu)
{
    (void)cpu;
    registers->flags &= PROGRAM_FLAGS;
    memset(registers->vector + VECTOR_PADDING, 0, VECTOR_SIZE - VECTOR_PADDING);
}

/* Registers starts as the kernel's user_pt_regs does. */
void registers_from_kernel(Registers *registers, const elf_gregset_t general)
{
    memcpy(registers, general, sizeof(elf_gregset_t));
}

void arch_core_registers(const Registers *registers, elf_gregset_t general)
{
    memcpy(general, registers, sizeof(elf_gregset_t));
}

const RegisterSet register_sets[] = {REGISTER_SET(NT_FPREGSET, 0, VECTOR_SIZE),
                                     {NT_ARM_TLS, offsetof(Registers, tls), sizeof(uint64_t)},
                                     {0}};

/* The members have the names that they have in a native session, such as v0.d.u. */
static void define_views(FILE *xml)
{
    static const struct {
        char name;
        int bits;
        const char *floats[2]; /* bf and f */
    } views[] = {{'d', 64, {NULL, "ieee_double"}},
                 {'s', 32, {NULL, "ieee_single"}},
                 {'h', 16, {"bfloat16", "ieee_half"}},
                 {'b', 8, {NULL}},
                 {'q', 128, {NULL}}};
    static const char *const members[] = {"bf", "f", "u", "s"};
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        char name = views[i].name;
        char is_unsigned[16];
        snprintf(is_unsigned, sizeof is_unsigned, "uint%d", views[i].bits);
        const char *types[] = {views[i].floats[0], views[i].floats[1], is_unsigned,
                               is_unsigned + 1};
        for (size_t j = 0; j < COUNT_OF(types); j++)
            if (types[j])
                fprintf(xml, "<vector id='%c%s' type='%s' count='%d'/>", name, members[j], types[j],
                        128 / views[i].bits);
        fprintf(xml, "<union id='%c'>", name);
        for (size_t j = 0; j < COUNT_OF(types); j++)
            if (types[j])
                fprintf(xml, "<field name='%s' type='%c%s'/>", members[j], name, members[j]);
        fputs("</union>", xml);
    }
    fputs("<union id='views'>", xml);
    for (size_t i = 0; i < COUNT_OF(views); i++)
        fprintf(xml, "<field name='%c' type='%c'/>", views[i].name, views[i].name);
    fputs("</union>", xml);
}

static const Bank core[] = {{"x*", "int64", 8, AT(general), 8, 0, 31},
                            {"sp", "data_ptr", 8, AT(general[REGISTER_STACK]), 0, 0, 0},
                            {"pc", "code_ptr", 8, AT(pc), 0, 0, 0},
                            {"cpsr", "uint32", 4, AT(flags), 0, 0, 0},
                            {0}};
static const Bank fpu[] = {{"v*", "views", 16, AT(vector), 16, 0, 32},
                           {"fpsr fpcr", "uint32", 4, AT(vector[VECTOR_STATUS]), 4, 0, 0},
                           {0}};
static const Bank tls[] = {{"tpidr", "data_ptr", 8, AT(tls), 0, 0, 0}, {0}};

const TargetDescription target_description = {
    "aarch64", "aarch64",
    (const Feature[]){{"core", core, NULL}, {"fpu", fpu, define_views}, {"tls", tls, NULL}}, 3};
