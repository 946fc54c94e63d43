/* A relay lets the runtime go past system calls, and from thread to thread, with no stop. The
 * tracer names a few threads, the runners, and says what may be done. Each stretch that a runner
 * runs up to an event is a leg, which the runtime logs. At the next stop the tracer goes through
 * the log, and treats each leg as the event that it would have been. Freestanding.
 *
 * While recording the runtime makes plain calls itself; while replaying it follows a script. */
#ifndef ARCH_RELAY_H
#define ARCH_RELAY_H

#include "arch/window.h"

enum {
    RELAY_RUNNERS = 8,
    RELAY_LEGS = 96,
    RELAY_GRANTS = 8,
    RELAY_WAITERS = 4096,
    RELAY_CUES = 1024,
    RELAY_DATA = 256 << 10,
    NO_RUNNER = 0xff,
    ANY_POLL = -1 /* in place of a descriptor */
};

/* What the runtime needs to switch to a thread. */
typedef struct {
    Registers registers;
    MailboxCall set_tls;
    bool needs_tls_call;
    bool awaits_input; /* it is blocked in a read or a poll, which may be tried again */
    int32_t id;
    uint32_t cpu_number;
    uint64_t cpu_time;
    uint64_t turn; /* how many ticks it gets after a switch */
} Runner;

/* A call that the runtime has made. Its data is what it stored in the program's memory, or sent to
 * Reprise's own output; or a futex wait's timeout. */
typedef struct {
    long result;
    uint64_t address;
    uint32_t data; /* an offset in the relay's */
    uint32_t size;
} Outcome;

typedef struct RelayLeg {
    Registers registers;
    uint64_t ticks; /* since the clock's anchor */
    Outcome outcome;
    bool is_call;      /* or else a preemption */
    bool ends_turn;    /* it blocks or gives way */
    uint8_t next;      /* the runner that ran next */
    bool next_reads;   /* which was awaiting input */
    Outcome next_read; /* and got this */
    uint64_t next_budget;
} RelayLeg;

/* A descriptor whose reads, writes and seeks mean nothing to the kernel model. */
typedef struct {
    int32_t fd;
    int32_t flags;     /* its status flags, if it blocks */
    bool blocks;       /* so it must be made non-blocking for each call */
    bool is_shared;    /* with the outside, so it is polled first instead */
    bool is_output;    /* Reprise's own */
    bool waits_freely; /* with no timeout */
    uint64_t start;    /* memory in which a store cannot fault */
    uint64_t end;
} Grant;

typedef struct {
    uint64_t address; /* 0 once woken */
    uint32_t bits;
    uint8_t runner;
} RelayWaiter;

/* A recording's rules. Threads take turns in the order in which they became ready. */
typedef struct {
    uint64_t turn_left;    /* in ticks, at the start of this leg */
    uint64_t leg_start;    /* in ticks since the clock's anchor */
    uint64_t call_ticks;   /* what each call costs of a turn */
    uint64_t shortest_leg; /* in ticks */
    uint64_t due;          /* the time at which the tracer has something to do */
    uint32_t hints;
    uint32_t grant_count;
    Grant grants[RELAY_GRANTS];
    uint32_t first_ready;
    uint32_t ready_end;
    uint8_t ready[2 * RELAY_RUNNERS + RELAY_LEGS]; /* nobody can run past a NO_RUNNER */
    uint32_t waiter_count;                         /* more than there is room for forbids futexes */
    RelayWaiter waiters[RELAY_WAITERS];            /* in order of arrival */
} RelayRules;

typedef enum { CUE_RUN, CUE_RESULT, CUE_WRITE, CUE_OUTPUT, CUE_CLOCK } CueKind;

/* A replay's script is a run, and then for each leg its effects and the next run. */
typedef struct {
    uint8_t kind;
    uint8_t runner;
    union {
        struct {
            uint64_t budget, pc; /* 0 for the last, which stops */
            bool ends_in_call;
        } run;
        struct {
            uint64_t address;
            uint32_t data, size;
        } move; /* to the program, or for output from it */
        struct {
            uint64_t advance, rate;
        } clock;
        long result;
    };
} Cue;

/* A run towards any event but a preemption has this many more ticks than it should need. */
enum { EVENT_SPARE_TICKS = 2 };

typedef struct {
    bool follows_script;
    bool has_made_call; /* the one at which it has stopped, with this result */
    long made_result;
    uint8_t running;
    uint8_t runner_count;
    uint32_t leg_count;
    uint32_t data_size;
    uint32_t cue;
    uint64_t call_time; /* how far each call moves the clock */
    Runner runners[RELAY_RUNNERS];
    RelayLeg legs[RELAY_LEGS];
    uint8_t data[RELAY_DATA];
    union {
        RelayRules rules;
        Cue cues[RELAY_CUES];
    };
} Relay;

/* How many ticks fit in some nanoseconds, rounded up. */
static inline uint64_t clock_line_ticks(const ClockLine *line, uint64_t time)
{
    return time >> (64 - RATE_SHIFT) ? UINT64_MAX : (time << RATE_SHIFT) / line->rate + 1;
}

/* engine/runtime/relay.c. At a system call or the last tick: true if it is dealt with. */
bool runtime_relay(void);

/* Logs where the running thread is, and moves the clock on if it is at a call. */
void relay_end_leg(RelayLeg *leg);
Registers *relay_registers(uint8_t runner);

/* Adds the leg to the log, and sets the mailbox to go on. False if that needs the tracer. */
bool relay_start_leg(RelayLeg *leg, uint8_t next, uint64_t budget);

/* engine/runtime/live.c */
bool relay_make_call(RelayLeg *leg);
bool relay_give_way(RelayLeg *leg);

#endif
