/* Where a trace's threads were switched out, in the terms of a schedule. */
#ifndef SEARCH_SWITCHES_H
#define SEARCH_SWITCHES_H

#include "search/incident.h"

enum { MOST_NAMINGS = 5, MOST_SWITCH_SPOTS = MAX_SPOTS / 2 };

/* The likeliest to matter come first. */
typedef enum {
    SWITCH_FORCED,    /* one of the program's threads lost its turn early */
    SWITCH_PASSIVE,   /* it used its turn up, or had to wait for one after it woke */
    SWITCH_OF_JVM,    /* it is one of the JVM's own, or only those ran meanwhile */
    SWITCH_AT_START,  /* before the program had threads */
    SWITCH_UNCOUNTED, /* its visit is not known */
} SwitchRank;

typedef struct {
    uint32_t spot;
    uint64_t visit;
} Naming;

typedef struct {
    SwitchRank rank;
    bool is_sample;
    Actor actor;
    size_t naming_count;
    Naming namings[MOST_NAMINGS]; /* of its place, or of ones close by; the best first */
    size_t exact;                 /* the naming of its very instruction, or else 0 */
    uint64_t timeouts;            /* that came while it was out */
    int32_t thread;
    uint64_t event;
    uint64_t resumed_at; /* the event before its next turn; NEVER if it had none */
} Switch;

/* In the order in which they happened. Holds no pointers. */
typedef struct {
    size_t count;
    Switch items[MAX_STEPS];
    uint64_t visits; /* to all the spots, up to the last switch */
    size_t spot_count;
    Spot spots[MOST_SWITCH_SPOTS];
} Switches;

/* Replays the trace twice: to name the places, and to count the visits. It is never freed. */
const Switches *switches_find(const Incident *incident);

#endif
