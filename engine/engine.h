/* The engine runs the program's threads, one at a time, each up to a position that it is given.
 * Whatever else happens to the program is an effect: a record, applied by engine_apply. The
 * recorder makes effects from the live kernel and the replayer reads them from a trace. */
#ifndef ENGINE_ENGINE_H
#define ENGINE_ENGINE_H

#include "engine/memory/space.h"
#include "engine/roles.h"
#include "trace/header.h"

enum { THREAD_NAME_SIZE = 16 };

typedef struct Process Process;

typedef struct {
    int32_t id;
    Process *process;
    Registers registers; /* the program's own: never a place in the cache */
    uint64_t ticks;
    uint64_t ticks_at_event;
    uint64_t cpu_time;
    char name[THREAD_NAME_SIZE];
    Role role;
    uint32_t handler_depth;
    uint64_t probe_pc; /* with the next, the position at which a probe last stopped it */
    uint64_t probe_ticks;
} Thread;

struct Process {
    int32_t id;
    Tracee tracee;
    Space *space; /* null before its first exec */
    uint64_t cpu_time;
};

typedef struct Lessons Lessons;
typedef struct Team Team;

typedef struct {
    bool replaying;
    bool shuns_forecasts;
    Lessons *lessons;      /* in a run from a snapshot: what it tells the next */
    unsigned probed_roles; /* a bit for each role whose threads heed probes */
    CpuModel cpu;
    uint64_t cpus;
    Memory memory;
    VECTOR(Thread *) threads; /* sorted by id */
    VECTOR(Process *) processes;
    int32_t last_runner;
    ClockLine clock;
    uint64_t ticks_since_anchor; /* of all threads */
    uint64_t realtime_offset;
    uint64_t cpu_time; /* of all threads, past and present */
} Engine;

/* A thread stops when it has this many ticks and its pc has reached `pc`. */
typedef struct {
    Thread *thread;
    uint64_t ticks;
    uint64_t pc;
    uint64_t instructions; /* instead of `pc`: about this many more after the last tick */
    uint32_t hints;        /* this many spin hints end the run early; 0 ignores them */
    bool one_instruction;  /* stop after one, which is never paused at */
    Team *team;            /* if not null, it may go on from there as a relay */
} Goal;

typedef struct {
    Thread *thread; /* the goal's, unless a relay has passed to another */
    Team *team;
    const struct RelayLeg
        *leg;           /* if the thread did not really stop; the program has run on since */
    bool gone;          /* killed from outside; the event is the last place where it was seen */
    bool at_site;       /* the turn is to end, next to an access to shared memory */
    bool before_access; /* which the mailbox describes */
    bool paused;        /* for a debugger to look at the next instruction */
    Record event;       /* what the trace says of this stop */
    siginfo_t fault;
    Access access;
} Stop;

typedef struct EventSource EventSource;
struct EventSource {
    bool (*next)(EventSource *source, Goal *goal); /* false ends the run */
    void (*stopped)(EventSource *source, Thread *thread, const Stop *stop);
};

/* engine.c */

/* `first` is the command's process, fresh from exec; null when replaying. */
Engine *engine_create(const TraceHeader *header, const Tracee *first);
void engine_destroy(Engine *engine);
Thread *engine_thread(const Engine *engine, uint64_t id);
Process *engine_process(const Engine *engine, uint64_t id);
Thread *engine_add_thread(Engine *engine, Process *process, int32_t id);
void engine_remove_thread(Engine *engine, Thread *thread);
void engine_remove_process(Engine *engine, Process *process);

uint32_t engine_cpu_number(const Engine *engine, const Thread *thread);
_Noreturn void engine_fail_corrupted(const Thread *thread);

/* The program's monotonic clock. */
uint64_t engine_now(const Engine *engine);

/* Each charges the time that passes to `thread`, which may be null. */
void engine_count_ticks(Engine *engine, Thread *thread, uint64_t ticks);
void engine_advance_clock(Engine *engine, Thread *thread, uint64_t nanoseconds);

/* run.c */

void engine_run(Engine *engine, EventSource *source);

/* The two halves of a turn. A thread may be run towards any number of goals, unknown to the
 * program; only concluding makes the last stop an event. */
Stop engine_approach(Engine *engine, Goal goal);
void engine_conclude(Engine *engine, Thread *thread, Stop *stop);

/* effects.c */

/* Returns 0, or a negative errno if the effect could not be had. */
long engine_apply(Engine *engine, const Record *effect);

/* Reads the frame that rt_sigreturn would restore, without restoring it. */
bool engine_peek_sigreturn(const Engine *engine, const Thread *thread, SignalEntry *entry);

/* placement.c: a stop costs a quarter as much when tracer and tracee share a core. */

void placement_pin(const Engine *engine);

/* Moves everything to an idle core if other work competes for this one. Cheap to call often. */
void placement_review(const Engine *engine);

#endif
