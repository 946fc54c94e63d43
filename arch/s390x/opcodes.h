/* Which z/Architecture instructions touch memory or need rewriting. The rest are copied. */
#ifndef ARCH_OPCODES_H
#define ARCH_OPCODES_H

#include "assemble.h"

typedef enum {
    /* Accesses, by the form of their address. */
    PLAIN,
    INDEXED,      /* RX, RXE, VRX */
    INDEXED_LONG, /* RXY */
    BASED,        /* RS, SI, SIL, S, VRS */
    BASED_LONG,   /* RSY, SIY */
    TWO_FIELDS,   /* SS; a size of 0 is the instruction's own */
    RELATIVE,
    ANYWHERE,
    /* Transfers. */
    ON_MASK,
    ON_COUNT,
    ON_INDEX,
    ON_COMPARISON,
    CALL,
    /* Others. */
    ADDRESS,
    EXECUTE,
    SUPERVISOR_CALL,
    HINT,
    HIDDEN,
    ROLES
} Role;

/* How a branch gives its target. */
enum { BY_REGISTER, BY_WIDE_REGISTER, BY_HALF, BY_WORD, BY_MEMORY, BY_ADDRESS };

enum {
    READS = TOUCH_READ,
    WRITES = TOUCH_WRITE,
    CHANGES = READS | WRITES,
    VAGUE = 4,       /* the size is the most that it touches */
    MULTIPLE = 8,    /* the size is for each register of a range */
    ELEMENT = 16,    /* the size is in its last mask */
    UNTIL_DONE = 32, /* it can stop part of the way */
    NO_GENERAL = 64  /* the fields before its address name no general register */
};

/* The second byte of an opcode is the rest of it, wherever that is in the instruction, or 0. */
typedef struct {
    uint16_t first;
    uint16_t last;
    uint8_t role;
    uint8_t size; /* or for a transfer, BY_* */
    uint8_t flags;
    uint8_t question;
} Opcodes;

/* Null for an instruction that is just copied. */
const Opcodes *opcode_row(unsigned opcode);

#endif
