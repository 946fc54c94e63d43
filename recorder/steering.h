/* Follows a schedule. The policy goes on ordering the threads; steering only keeps the held ones
 * from it, and puts each at the head of the queue when its hold ends. */
#ifndef RECORDER_STEERING_H
#define RECORDER_STEERING_H

#include "engine/kernel/kernel.h"
#include "scheduler/schedule.h"
#include "scheduler/scheduler.h"
#include "trace/place.h"

typedef enum {
    STEP_UNMATCHED,
    STEP_HELD, /* and the run ended so */
    STEP_DONE,
    STEP_STUCK,   /* nothing could happen any more that would meet its condition */
    STEP_EXPIRED, /* its time ran out first */
} StepState;

typedef enum { LEFT_RUNNING, LEFT_BLOCKED, LEFT_HELD, LEFT_ENDED } Leaving;

enum { MOST_RUNNERS = 4, MOST_STEPS_PLACED = 8 };

/* What became of a step. */
typedef struct {
    StepState state;
    bool has_thread; /* one of its name was there */
    uint64_t visits; /* the most that any such thread made */
    uint32_t order;  /* in which the steps matched */
    Actor actor;
    Place place;
    Place own_place; /* the innermost frame of the program's own code, in a short schedule */
    uint64_t duration;
    uint32_t runner_count;
    Actor runners[MOST_RUNNERS]; /* those that ran meanwhile, the latest last */
    Leaving leaving;             /* of the latest */
} StepOutcome;

/* One run's steps, and what became of them. Holds no pointers, so it can be in shared memory. */
typedef struct {
    uint64_t seed;
    uint64_t patience;    /* for all its holds together */
    uint64_t most_visits; /* to spots, after which no more steps match: counting them is slow */
    bool is_from_start;
    enum { CARE_HASTY, CARE_SURE, CARE_KEPT } care; /* over a hang: see plan_limits */
    size_t count;
    ScheduleStep steps[MAX_STEPS];
    StepOutcome outcomes[MAX_STEPS];
} Trial;

typedef struct Steering Steering;

/* Visits are counted from here on, and the steps are followed from steering_begin. */
Steering *steering_create(Engine *engine, Scheduler *scheduler, const Spots *spots);
void steering_begin(Steering *steering, Kernel *kernel, Trial *trial);

/* Lets every thread go, for good. */
void steering_end(Steering *steering);
void steering_destroy(Steering *steering);

void steering_observe(Steering *steering, const Record *record);
void steering_before_run(Steering *steering, const Thread *thread);

/* Returns whether the stop is only the wires' business, so that the turn can go on. */
bool steering_after_run(Steering *steering, Thread *thread, const Stop *stop);

/* Whether a hold has begun or is due to end, so that the turn must. */
bool steering_ends_turn(Steering *steering);

/* Between turns: ends the holds that are over. Returns how long time may pass before the next. */
uint64_t steering_review(Steering *steering);

/* For a thread that the scheduler has chosen: true if it is held. It goes back there afterwards. */
bool steering_withholds(Steering *steering, int32_t thread);
bool steering_has_holds(const Steering *steering);

#endif
