/* What debugging needs of an instruction set: which memory an instruction touches, and the
 * registers as gdb and core files lay them out. */
#ifndef ARCH_DEBUG_H
#define ARCH_DEBUG_H

#include "arch/arch.h"

#include <sys/procfs.h>

/* translate.c: leaves for the tracer, by GATE_EMULATE, before the instruction at pc. */
void arch_emit_pause(Emitter *emitter, uint64_t pc);

/* accesses.c */

enum { TOUCH_READ = 1, TOUCH_WRITE = 2 };

/* Tables of the ISA's own design, which the program cannot write. All zeros let everything by. */
#define ACCESS_FILTER_SIZE (WINDOW_ALIAS_TAGS - WINDOW_ACCESS_FILTER)

void arch_filter_accesses(uint8_t *filter, uint64_t start, uint64_t end);

/* Goes before the instruction, and pauses if it might touch what the filter holds. */
void arch_emit_access_check(Emitter *emitter, const Instruction *instruction, unsigned touches);

typedef struct {
    uint64_t start;
    uint64_t end;
    unsigned touches;
    bool is_certain; /* else it may touch any part of this, or none */
    bool by_kernel;  /* a system call that the runtime answers */
} DataAccess;

enum { MAX_DATA_ACCESSES = 4 };

/* What the instruction is about to touch. Returns how many. */
size_t arch_accesses(const Instruction *instruction, const Registers *registers,
                     DataAccess accesses[MAX_DATA_ACCESSES]);

/* formats.c */

/* The body of gdb's target description: the architecture, and a feature for each register set. */
void arch_describe_target(const CpuModel *cpu, FILE *xml);

/* Appends every register that the description lists, in its order and the target's byte order. */
void arch_pack_registers(const Registers *registers, const CpuModel *cpu, Bytes *out);

typedef void NoteWriter(void *context, const char *owner, uint32_t type, const void *bytes,
                        size_t size);

/* The notes that follow a thread's NT_PRSTATUS in a core. */
void arch_core_notes(const Registers *registers, const CpuModel *cpu, NoteWriter *add,
                     void *context);

/* ptrace.c: the registers in NT_PRSTATUS. */
void arch_core_registers(const Registers *registers, elf_gregset_t general);

#endif
