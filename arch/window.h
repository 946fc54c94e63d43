/* The window is all of Reprise that lives in a traced process: one block of memory, shared with
 * the tracer, at a fixed address. This is its map, and the contract among the tracer, translated
 * code and the runtime. Freestanding. */
#ifndef ARCH_WINDOW_H
#define ARCH_WINDOW_H

#include "isa.h"

/* Offsets from ARCH_WINDOW. The program can write only from WINDOW_MAILBOX to WINDOW_FACTS, and
 * the aliases. */
#define WINDOW_RUNTIME 0x0
#define WINDOW_ONE_OFF 0x10000
#define WINDOW_STUBS 0x20000
#define WINDOW_CODE ARCH_CODE_START
#define WINDOW_CODE_END ARCH_CODE_END
#define WINDOW_MAILBOX 0x10000000
#define WINDOW_STACK_TOP 0x10020000
#define WINDOW_SCRATCH 0x10020000
#define WINDOW_DISPATCH 0x10100000
#define WINDOW_RETURNS 0x10200000
#define WINDOW_SITES 0x10300000
#define WINDOW_FINDINGS 0x10400000
#define WINDOW_ACCESSES 0x10410000
#define WINDOW_RELAY 0x12400000
#define WINDOW_FACTS 0x12500000
#define WINDOW_STORE_FILTER 0x12510000
#define WINDOW_ACCESS_FILTER 0x12700000
#define WINDOW_ALIAS_TAGS 0x12800000
#define WINDOW_LABEL_CHAINS 0x17e00000
#define WINDOW_LABELS 0x18000000
#define WINDOW_SHADOW 0x100000000 /* a byte for each aliased byte: is it translated? */
#define WINDOW_ALIASES 0x200000000
#define WINDOW_SIZE 0x300000000

/* A page's alias, shadow and tag are all found from the low 32 bits of its address. */
#define ALIAS_OFFSET(address) ((address)&0xffffffff)
#define ALIAS_TAG_INDEX(page) (ALIAS_OFFSET(page) >> 12)
enum { TAG_IN_USE = 1 }; /* a tag is the address of the page that has the alias, plus this */

/* How control reaches a translation. Each kind has its own prologue. */
typedef enum {
    ENTRY_JUMP,
    ENTRY_CALL_INDIRECT,
    ENTRY_RETURN, /* the three above find their way through a table */
    ENTRY_CALL_BACKWARD,
    ENTRY_LOOP, /* a backward jump; the four above come to a gate before they have ticked */
    ENTRY_CALL_FORWARD,
    ENTRY_PLAIN,
    ENTRY_KINDS
} EntryKind;

static inline bool ticks_on_arrival(uint32_t gate)
{
    return gate >= ENTRY_CALL_INDIRECT && gate <= ENTRY_LOOP;
}

enum { DISPATCHED_KINDS = ENTRY_RETURN + 1, DISPATCH_SLOTS = 1 << 16 };

/* The runtime's ways in, a fixed distance apart. The first ENTRY_KINDS mean "no translation". */
typedef enum {
    GATE_TICKS_SPENT = ENTRY_KINDS,
    GATE_SYSCALL,
    GATE_SPIN_HINT,
    GATE_STORE,   /* a guarded store may hit code */
    GATE_ANSWER,  /* an instruction that the runtime answers */
    GATE_EMULATE, /* an instruction that the tracer answers */
    GATE_PROBE,   /* a memory access that another thread may race with */
    GATE_WAKE,    /* not from translated code: read the mailbox */
    GATE_BARE_SYSCALL,
    GATE_RETURN, /* code that every return's translation shares */
    GATE_END = GATE_RETURN + 4
} Gate;

#define GATE_SPACING 64
#define GATE_ADDRESS(gate) (ARCH_WINDOW + WINDOW_RUNTIME + (uint64_t)(gate)*GATE_SPACING)

/* The runtime stops by calling getppid with this argument, which the filter marks for tracing. */
#define STOP_COOKIE 0x52455052

/* A way into the program's code, by its index at WINDOW_LABELS. Index 0 is unused. */
typedef struct {
    uint64_t key;
    uint32_t host; /* offset in the window; 0 while there is no translation */
    uint32_t next; /* in its chain */
} LabelSlot;

/* Written only by the tracer. */
typedef struct {
    uint64_t page_size;
    uint64_t interpreter_start; /* of the JVM's, once it has been looked for */
    uint64_t interpreter_size;
    /* OpenJ9's is compiled from C++, and keeps its bytecode pointer in no fixed register. But each
     * bytecode that names a field, a method or a branch target reads that operand, of two bytes. */
    bool interpreter_is_compiled;
    CpuModel cpu;
} Facts;

typedef struct {
    long number;
    uint64_t arguments[6];
    long result;
    long minimum; /* a lower result ends the batch */
} MailboxCall;

/* Time as a function of ticks: a line through the anchor, in 1/65536 ns for each tick. */
typedef struct {
    uint64_t anchor;
    uint64_t rate;
} ClockLine;

/* A site is an instruction, or in an interpreter a bytecode, at which threads share memory. */
typedef struct {
    uint64_t pc; /* 0 in an empty slot */
    uint64_t bytecode;
    uint32_t variable; /* the same for sites that have shared one word */
    uint32_t visits;
    uint16_t last_visitor;
    uint8_t streak;  /* of visits by that thread */
    uint8_t changes; /* of visitor */
    uint8_t findings;
    uint8_t arming;  /* ARMED_* */
    uint8_t spacing; /* besides the first visits, one in 2 to the power of this stops */
} SharingSite;

enum {
    SITE_SLOTS = 1 << 15,
    MAX_SITES = SITE_SLOTS / 2,
    MAX_FINDINGS = (WINDOW_ACCESSES - WINDOW_FINDINGS) / sizeof(uint16_t),
    MAX_PLATFORM_BOUNDS = 64,
    MAX_AWAITED = 8
};

/* What a survey finds of a site. */
enum {
    SITE_CONTENDS = 1,     /* its data was changed while shared */
    SITE_CALLS = 2,        /* a library, where that happened */
    SITE_HANDS_ON = 4,     /* its data only passed from one thread to another */
    SITE_CAUSES_CHORE = 8, /* it has the JVM link or count something */
    SITE_MEETS_JVM = 16,   /* it shares with the JVM's own threads, such as a collector's */
    SITE_FETCHES = 32      /* it shares nothing, but reads bytecodes' operands */
};

enum {
    ARMED = 1,
    ARMED_AFTER = 2,    /* stops come at the next tick: many a window opens just after an unlock */
    ARMED_FOR_EVERY = 4 /* thread, however many come by */
};

typedef struct {
    uint64_t pc;
    uint64_t bytecode;
} CodePlace;

typedef struct {
    bool has_wires;         /* the probes are theirs, and the rest of this is not used */
    uint64_t accesses_left; /* to survey */
    uint32_t site_count;
    uint32_t finding_count; /* WINDOW_FINDINGS lists the slots that the tracer should look at */
    uint64_t random;
    uint32_t stops_left;
    uint32_t awaited_count;
    uint64_t awaited[MAX_AWAITED]; /* words before which threads are held: doubled, +1 if written */
    CodePlace stopped_at;
    uint64_t fetched;         /* where the running thread last read such an operand */
    CodePlace caller;         /* the running thread's latest probe outside the platform */
    bool is_in_class_library; /* which that probe's code has called */
    uint64_t platform[MAX_PLATFORM_BOUNDS]; /* starts and ends by turns, rising */
} Probing;

static inline uint64_t site_hash(uint64_t pc, uint64_t bytecode)
{
    uint64_t mixed = (pc ^ bytecode << 17) * 0x9e3779b97f4a7c15;
    return (mixed ^ mixed >> 32) * 0xbf58476d1ce4e5b9;
}

/* The site's slot, or the empty one where it would go; null in a table that has been filled. */
static inline SharingSite *site_slot(SharingSite *slots, uint64_t pc, uint64_t bytecode)
{
    uint64_t first = site_hash(pc, bytecode) >> 40;
    for (uint64_t i = first; i < first + SITE_SLOTS; i++) {
        SharingSite *slot = &slots[i % SITE_SLOTS];
        if (!slot->pc || (slot->pc == pc && slot->bytecode == bytecode))
            return slot;
    }
    return 0;
}

enum { MAILBOX_CALLS = 32, RATE_SHIFT = 16 };

typedef struct {
    Registers registers;
    uint64_t ticks_left;
    ArchScratch scratch;
    uint32_t transfer_source; /* offset of the last indirect transfer */
    uint32_t operand_size;    /* in bytes; for a probe, doubled, plus 1 if it is written */
    uint64_t operand;         /* a guarded store's or an answered instruction's address */
    uint32_t gate;
    uint64_t resume;

    /* Set by the tracer for each run. */
    uint64_t ticks_forfeited;
    uint32_t hints_left; /* 0 ignores hints */
    bool one_off;
    bool relays;
    bool gave_way; /* hints have ended the turn; lasts for a leg of a relay */
    int32_t thread_id;
    int32_t process_id;
    uint32_t cpu_number;
    ClockLine clock;
    uint64_t ticks_at_expiry; /* since the clock's anchor */
    uint64_t realtime_offset;
    uint64_t thread_cpu_offset;
    uint64_t process_cpu_offset;

    int64_t probed_as;     /* 0 for no probes; a signal handler counts as another thread */
    uint64_t probe_passed; /* the pc at which it has just been stopped */
    bool ended_at_site;
    Probing probing;

    /* On waking, the runtime makes the calls; then it runs the program if asked, or stops again. */
    bool run;
    uint32_t call_count;
    uint32_t calls_made;
    MailboxCall calls[MAILBOX_CALLS];
} Mailbox;

#define MAILBOX_FIELD(field) (WINDOW_MAILBOX + __builtin_offsetof(Mailbox, field))

static inline uint64_t clock_line_at(const ClockLine *line, uint64_t ticks)
{
    __extension__ typedef unsigned __int128 Wide;
    return line->anchor + (uint64_t)((Wide)ticks * line->rate >> RATE_SHIFT);
}

/* The kernel's id for one thread's CPU clock (include/linux/posix-timers.h). */
#define THREAD_CPU_CLOCK(tid) ((int32_t)(~(uint32_t)(tid) << 3 | 6))

typedef struct {
    uint64_t negated_pc;
    uint64_t landing;
} ReturnSlot;

/* Makes the tables send a transfer to pc to this offset, in place of whatever shares its slot. */
static inline void dispatch_set(uint8_t *window, uint64_t pc, EntryKind kind, uint32_t host)
{
    ReturnSlot *returns = (ReturnSlot *)(window + WINDOW_RETURNS);
    uint64_t *targets = (uint64_t *)(window + WINDOW_DISPATCH);
    if (kind == ENTRY_RETURN)
        returns[(uint16_t)pc] = (ReturnSlot){0 - pc, ARCH_WINDOW + host};
    else
        targets[kind * DISPATCH_SLOTS + arch_dispatch_index(pc)] = ARCH_WINDOW + host;
}

static inline uint64_t label_key(uint64_t pc, EntryKind kind)
{
    return pc << 3 | (kind + 1);
}

/* Neighbouring instructions share a chain, because the translator asks about each in turn. */
static inline uint32_t *label_chain(uint8_t *window, uint64_t pc)
{
    enum { CHAINS = (WINDOW_LABELS - WINDOW_LABEL_CHAINS) / sizeof(uint32_t) };
    return (uint32_t *)(window + WINDOW_LABEL_CHAINS) + (pc >> 5) % CHAINS;
}

/* The label's slot, or slot 0, which has no translation. */
static inline LabelSlot *label_find(uint8_t *window, uint64_t pc, EntryKind kind)
{
    LabelSlot *slots = (LabelSlot *)(window + WINDOW_LABELS);
    uint32_t index = *label_chain(window, pc);
    while (index && slots[index].key != label_key(pc, kind))
        index = slots[index].next;
    return &slots[index];
}

/* The runtime's two halves call each other: engine/runtime/ is portable, the ISA's is in arch/. */

/* True to go back to translated code, at mailbox->resume; false to stop. */
bool runtime_enter(void);
bool runtime_wake(void);
uint64_t runtime_ticks(void); /* since the clock's anchor */
uint64_t runtime_now(void);
bool runtime_probe(void);

/* At the next tick, which replay can find like any other preemption. */
void runtime_end_turn(void);

long arch_runtime_syscall(const MailboxCall *call);
void arch_runtime_save_vectors(void);
void arch_runtime_restore_vectors(void);
bool arch_runtime_answer(void);

/* The table now has the transfer's target: sets the mailbox to go on to it, at `host`. */
void arch_runtime_redispatch(EntryKind kind, uint32_t host);

#define RUNTIME_VIEW(Type, offset) ((Type *)(ARCH_WINDOW + (offset)))

#endif
