/* A schedule is a short list of steps that force threads into an order. It names threads and places
 * as a person would, so it outlives a build. docs/schedules.md has the format. */
#ifndef SCHEDULER_SCHEDULE_H
#define SCHEDULER_SCHEDULE_H

#include "arch/wires.h"
#include "base/vector.h"

enum { MAX_STEPS = 512, MAX_SCHEDULE_SIZE = 1 << 20 };

typedef enum {
    SPOT_START,    /* of a thread */
    SPOT_ENTRY,    /* of a function or method */
    SPOT_WITHIN,   /* each of its instructions or bytecodes */
    SPOT_OFFSET,   /* into a function, or into a file that has no symbol there */
    SPOT_BYTECODE, /* by its index */
    SPOT_LINE,
    SPOT_CODE /* generated code with no name, by its fingerprint */
} SpotKind;

/* A place in the program's code. */
typedef struct {
    SpotKind kind;
    uint64_t number;
    uint64_t reach; /* for a search: offsets or indices this near count too */
    char name[256];
} Spot;

/* A thread, or any of several. */
typedef struct {
    char name[128];   /* a last '*' stands for any text */
    uint32_t ordinal; /* among the threads of that name, from 1; 0 for any */
} Actor;

/* A moment in a thread's life. */
typedef struct {
    Actor actor;
    uint32_t spot;
    uint64_t visit;   /* from 1, since the thread began */
    bool is_from_now; /* for a search: or since its run was forked */
} Juncture;

typedef enum {
    UNTIL_IDLE, /* no other thread can run */
    UNTIL_BLOCKS,
    UNTIL_ENDS,
    UNTIL_REACHES,
    UNTIL_TIME
} Until;

/* Holds no pointers, so that it can be in shared memory. */
typedef struct {
    bool is_sample; /* instead of a hold, a profiling timer goes off */
    Juncture at;
    Until until;
    Juncture other;
    uint64_t times;    /* that the others wait, or the other blocks */
    uint64_t duration; /* the longest; 0 for the default */
    uint32_t line;
} ScheduleStep;

typedef VECTOR(Spot) Spots;
typedef VECTOR(ScheduleStep) ScheduleSteps;

typedef struct {
    Spots spots;
    ScheduleSteps steps;
} Schedule;

/* schedule.c */

/* The spot's index, which is new unless an equal one is there. */
uint32_t spots_add(Spots *spots, const Spot *spot);
bool actors_equal(const Actor *a, const Actor *b);
bool junctures_equal(const Juncture *a, const Juncture *b);

ScheduleSteps steps_copy(const ScheduleSteps *steps);

/* The steps that wait for it to be held there wait for the new place instead. */
void steps_move(ScheduleSteps *steps, size_t index, Juncture place);

/* With only the spots that these steps use. */
Schedule schedule_of(const Spots *spots, const ScheduleSteps *steps);
void schedule_free(Schedule *schedule);

/* Each is a new string that the parser reads back. */
char *actor_text(const Actor *actor);
char *step_text(const Spots *spots, const ScheduleStep *step);
char *schedule_text(const Spots *spots, const ScheduleStep *steps, size_t count);

/* schedule_parser.c */

/* Returns null, or a new string that gives the first bad line and what is wrong with it. */
char *schedule_parse(const Strings *lines, Schedule *schedule);

/* Both end Reprise if it is not a schedule. `origin` is for the message. */
Schedule schedule_from_text(const char *text, const char *origin);
Schedule schedule_load(const char *path);

bool schedule_has_keyword(const char *word);

#endif
