/* The calls that a relay makes while recording. Anything unusual is left to the tracer, untouched.
 * The kernel model goes through the same calls afterwards, and has the last word. */
#ifndef ENGINE_RUNTIME_LIVE_H
#define ENGINE_RUNTIME_LIVE_H

#include "arch/relay.h"

#define MAILBOX RUNTIME_VIEW(Mailbox, WINDOW_MAILBOX)
#define RELAY RUNTIME_VIEW(Relay, WINDOW_RELAY)
#define RULES (&RELAY->rules)

enum { NANOSECONDS = 1000000000 };

typedef enum { DECLINED, DONE, WOULD_BLOCK, MADE_IN_PART } Attempt;

/* live_io.c */

/* Adds the program's bytes to the log, which must have room. */
void keep_data(Outcome *outcome, uint64_t address, uint64_t size);

/* A read, write, seek or poll. If it would block for a limited time, sets that. */
Attempt attempt_io(const MailboxCall *call, Outcome *outcome, uint64_t *timeout);

#endif
