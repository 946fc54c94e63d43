/* The register file as a value, and the parts of system calls and signals that need no ISA. */
#include "arch/linking/port.h"

#include <elf.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <xxhash.h>

void arch_set_stack_pointer(Registers *registers, uint64_t stack)
{
    registers->general[REGISTER_STACK] = stack;
}

uint32_t arch_registers_digest(const Registers *registers)
{
    return (uint32_t)XXH3_64bits(registers, offsetof(Registers, hidden));
}

void arch_registers_print(const Registers *registers, FILE *out)
{
    for (size_t i = 0; i < COUNT_OF(registers->general); i++)
        fprintf(out, "  r%-2zu %016lx%s", i, registers->general[i], i % 4 == 3 ? "\n" : "");
    fprintf(out, "  pc  %016lx  flags %lx\n", registers->pc, registers->flags);
}

void arch_describe_target(const CpuModel *cpu, FILE *xml)
{
    (void)cpu;
    const TargetDescription *target = &target_description;
    fprintf(xml, "<architecture>%s</architecture><osabi>GNU/Linux</osabi>", target->architecture);
    describe_features(target->family, target->features, target->feature_count, xml);
}

void arch_pack_registers(const Registers *registers, const CpuModel *cpu, Bytes *out)
{
    (void)cpu;
    elf_gregset_t general;
    arch_core_registers(registers, general);
    pack_features(target_description.features, target_description.feature_count,
                  (const uint8_t *const[]){(const uint8_t *)registers, (const uint8_t *)general},
                  out);
}

void arch_core_notes(const Registers *registers, const CpuModel *cpu, NoteWriter *add,
                     void *context)
{
    (void)cpu;
    for (const RegisterSet *set = register_sets; set->type; set++)
        add(context, set->type == NT_FPREGSET ? "CORE" : "LINUX", set->type,
            (const uint8_t *)registers + set->offset, set->size);
}

CloneArguments arch_clone_arguments(const uint64_t arguments[6])
{
    const uint8_t *at = clone_order;
    return (CloneArguments){arguments[at[0]], arguments[at[1]], arguments[at[2]], arguments[at[3]],
                            arguments[at[4]]};
}

MailboxCall arch_clone_call(uint64_t flags)
{
    MailboxCall call = {.number = SYS_clone};
    call.arguments[clone_order[0]] = flags;
    return call;
}

bool arch_window_setup_call(MailboxCall *call)
{
    *call = (MailboxCall){
        .number = SYS_mprotect,
        .arguments = {ARCH_WINDOW + WINDOW_PAD, PAD_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC}};
    return !STEALS_REGISTERS;
}

/* The thread pointer is a register, which the gates load. */
bool arch_set_tls_call(uint64_t tls, MailboxCall *call)
{
    (void)tls, (void)call;
    return false;
}

TlsRequest arch_tls_request(uint64_t code)
{
    (void)code;
    return TLS_UNSUPPORTED;
}

void copy_alternate_stack(stack_t *to, const stack_t *from)
{
    to->ss_sp = from->ss_sp;
    to->ss_flags = from->ss_flags;
    to->ss_size = from->ss_size;
}
