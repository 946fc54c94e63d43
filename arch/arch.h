/* Everything that differs between instruction sets. Each arch/<isa>/ implements this, and its
 * isa.h supplies the types and the few inline functions that the runtime needs as well. Of those:
 *
 *   arch_drop_reservation     fails the thread's next store-conditional
 *   arch_publish_code         must follow each write to the window's code
 *   arch_fault_overshoot      how far a fault leaves the pc past the start of its instruction
 *   ARCH_CODE_START, _END     every jump between the gates and the end must be within reach
 *   ARCH_SIGNAL_RETURN        what a handler returns to, where the vDSO would have held it
 *   ARCH_MMAP_TAKES_BLOCK     the arguments of mmap are in memory
 *   ARCH_GDB_STEPS_PAST_WATCH gdb expects a watchpoint to stop before the access */
#ifndef ARCH_ARCH_H
#define ARCH_ARCH_H

#include "arch/window.h"
#include "base/vector.h"

#include <signal.h>
#include <stdio.h>
#include <sys/types.h>

/* cpu.c: the processor that the program sees. */

void arch_cpu_probe(CpuModel *cpu);

/* Null if this machine can stand in for `cpu`; else what it lacks. */
const char *arch_cpu_missing_feature(const CpuModel *cpu);
bool arch_cpu_same_vendor(const CpuModel *cpu);

/* The program's value for an entry of the auxiliary vector, given the kernel's. */
uint64_t arch_auxv_value(const CpuModel *cpu, uint64_t type, uint64_t value);

/* decode.c */

typedef enum {
    FLOW_NEXT,
    FLOW_BRANCH, /* to the target or to the next instruction */
    FLOW_JUMP,
    FLOW_CALL, /* direct or not; expected back at the next instruction */
    FLOW_END
} Flow;

typedef struct {
    uint64_t pc;
    uint64_t target;
    uint8_t length;
    uint8_t flow;
    bool likely_data;
    bool may_access; /* memory, through an operand that it names */
    bool needs_entropy;
    ArchInstruction detail;
} Instruction;

/* False if the instruction runs past `available`. Invalid bytes decode as one that traps. */
bool arch_decode(const uint8_t *bytes, size_t available, uint64_t pc, Instruction *instruction);
bool arch_can_guard(const Instruction *instruction);

/* Executes a GATE_EMULATE instruction. `value` is entropy if it needs any, else the CPU number. */
void arch_emulate(Registers *registers, const Instruction *instruction, uint64_t value);

/* translate.c */

enum { BLOCK_MAX_INSTRUCTIONS = 64 };

/* A jump or call whose destination the cache fills in. */
typedef struct {
    uint32_t site;
    EntryKind kind;
    uint64_t pc;
} Link;

/* The program's state at a place in translated code that can fault. */
typedef struct {
    uint64_t pc;
    uint32_t borrowed;  /* which registers are in the scratch slots; the ISA's own encoding */
    bool is_our_access; /* the program's instruction would not have made it */
} Mark;

typedef struct {
    uint32_t origin; /* the offset in the window for which bytes[0] is meant */
    uint32_t size;
    bool one_off; /* all transfers leave for the tracer */
    uint32_t probe;
    Mark at_probe; /* the last mark at or before `probe` */
    uint32_t instruction_count;
    uint64_t probes; /* a bit for each instruction that has one */
    uint32_t link_count;
    Link links[BLOCK_MAX_INSTRUCTIONS + 1];
    uint8_t bytes[(BLOCK_MAX_INSTRUCTIONS + 1) * ARCH_MAX_TRANSLATION];
} Emitter;

void arch_emit_instruction(Emitter *emitter, const Instruction *instruction, bool guarded);

/* Goes before the instruction, and reports its memory access, if it has one that can be shared.
 * A call is reported as an access of no size. */
void arch_emit_probe(Emitter *emitter, const Instruction *instruction);

/* A jump that is ours, not the program's: it never ticks. */
void arch_emit_jump(Emitter *emitter, uint64_t pc);
void arch_emit_padding(Emitter *emitter, uint32_t size);

/* A prologue that runs on into pc's translation. Returns its entry point, which for
 * ENTRY_RETURN is its first byte. */
uint32_t arch_emit_prologue(Emitter *emitter, uint64_t pc, EntryKind kind);

/* What a link points at while its destination has no translation. */
void arch_emit_stub(Emitter *emitter, uint64_t pc, EntryKind kind);
void arch_aim_link(uint8_t *window, uint32_t site, uint32_t destination);

/* Turns registers taken in translated code into the program's. */
void arch_unwind_to_mark(Registers *registers, const Mark *mark, const ArchScratch *scratch);

/* Takes back an indirect transfer to an address that the processor refuses to jump to. */
void arch_undo_transfer(Registers *registers, const Instruction *transfer);

/* registers.c */

void arch_registers_at_exec(Registers *registers, uint64_t pc, uint64_t stack);
void arch_set_stack_pointer(Registers *registers, uint64_t stack);
uint32_t arch_registers_digest(const Registers *registers);
void arch_registers_print(const Registers *registers, FILE *out);

/* Makes registers that came from the program's memory safe to load. */
void arch_registers_sanitise(Registers *registers, const CpuModel *cpu);

/* signal_frame.c */

#define SIGNAL_RETURN_ADDRESS ARCH_STACK_TOP

typedef struct {
    siginfo_t info;
    uint64_t handler;
    uint64_t restorer;
    uint64_t stack; /* the frame goes below this */
    uint64_t mask;  /* to restore on return */
    stack_t alternate_stack;
    uint64_t trap; /* the ISA's own account of a fault */
    uint64_t trap_error;
} SignalEntry;

typedef struct {
    uint64_t address;
    size_t size;
    uint8_t bytes[ARCH_MAX_SIGNAL_FRAME];
} SignalFrame;

typedef bool MemoryReader(void *context, uint64_t address, void *bytes, size_t size);

typedef enum { ACCESS_READ, ACCESS_WRITE, ACCESS_FETCH } Access;

void arch_describe_trap(SignalEntry *entry, Access access);

/* Builds the frame, and points the registers at the handler. */
void arch_enter_handler(Registers *registers, const CpuModel *cpu, const SignalEntry *entry,
                        SignalFrame *frame);

/* Emulates rt_sigreturn, filling in the entry's mask and alternate stack. False for a bad frame. */
bool arch_leave_handler(Registers *registers, const CpuModel *cpu, MemoryReader *reader,
                        void *context, SignalEntry *entry);

/* ptrace.c: a stopped process's real registers. All do nothing if it has been killed. */

void arch_ptrace_get(pid_t pid, Registers *registers);
void arch_ptrace_set(pid_t pid, const Registers *registers, const CpuModel *cpu);

/* Moves the process to `pc`, abandoning any system call that the kernel would restart. */
void arch_ptrace_redirect(pid_t pid, uint64_t pc);
void arch_ptrace_prepare_call(pid_t pid, uint64_t pc, const MailboxCall *call);
long arch_ptrace_call_result(pid_t pid);

/* Writes a system-call instruction at the pc of a process fresh from exec; returns its address. */
uint64_t arch_ptrace_plant_syscall(pid_t pid);

/* syscalls.c: system calls whose form depends on the ISA. */

typedef struct {
    uint64_t flags, stack, parent_tid, child_tid, tls;
} CloneArguments;

CloneArguments arch_clone_arguments(const uint64_t arguments[6]);
MailboxCall arch_clone_call(uint64_t flags);

/* Each is false if the ISA needs no call for it. */
bool arch_window_setup_call(MailboxCall *call);
bool arch_set_tls_call(uint64_t tls, MailboxCall *call);

typedef enum { TLS_SET, TLS_GET, TLS_GET_UNUSED, TLS_UNSUPPORTED } TlsRequest;

/* What an arch_prctl code asks for. */
TlsRequest arch_tls_request(uint64_t code);

#endif
