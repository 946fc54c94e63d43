/* The frame of each ISA's gates, in assembly. Freestanding.
 *
 * Translated code comes to a gate having borrowed, with the program's pc in A and the place to
 * resume in B. It is resumed with nothing borrowed; but where registers are stolen, A holds the pc,
 * so that a prologue can be resumed too. Nothing survives a stop on the runtime's stack, because a
 * vfork child shares it. */
#ifndef ARCH_LINKING_GATES_H
#define ARCH_LINKING_GATES_H

#include "arch/window.h"

#include <asm/unistd.h>

#define MAILBOX RUNTIME_VIEW(Mailbox, WINDOW_MAILBOX)
#define IN_MAILBOX(field) __builtin_offsetof(Mailbox, field)

/* Each is true to go back to translated code. */
bool gates_enter(void);
bool gates_wake(void);

/* Takes the ISA's instructions for: a gate, whose `number` is set; a jump to `wake`; a bare call.
 */
/* clang-format off */
#define GATES(leave, wake, bare)                        \
    ".pushsection .gates, \"ax\"\n"                     \
    "window:\n"                                         \
    ".set number, 0\n"                                  \
    ".rept %c[wake]\n"                                  \
    ".org number * %c[spacing]\n" leave                 \
    ".set number, number + 1\n"                         \
    ".endr\n"                                           \
    ".org %c[wake] * %c[spacing]\n" wake                \
    ".org %c[bare] * %c[spacing]\n" bare                \
    ".org %c[end] * %c[spacing]\n"

#define GATE_OPERANDS                                                                         \
    [spacing] "i"(GATE_SPACING), [wake] "i"(GATE_WAKE), [bare] "i"(GATE_BARE_SYSCALL),        \
    [end] "i"(GATE_END), [mailbox] "i"(WINDOW_MAILBOX), [stack] "i"(WINDOW_STACK_TOP),        \
    [getppid] "i"(__NR_getppid), [cookie] "i"(STOP_COOKIE), [gate] "i"(IN_MAILBOX(gate)),     \
    [resume] "i"(IN_MAILBOX(resume)), [general] "i"(IN_MAILBOX(registers.general)),           \
    [pc] "i"(IN_MAILBOX(registers.pc)), [flags] "i"(IN_MAILBOX(registers.flags))
/* clang-format on */

#endif
