/* A recorded failure, as far as it takes to look for it again: its command, what it read, how it
 * ended, and what the search that made it knew. */
#ifndef SEARCH_INCIDENT_H
#define SEARCH_INCIDENT_H

#include "search/hunt.h"

typedef struct {
    char *path;
    uint64_t size;
    uint64_t digest;
    bool has_digest; /* an older trace knows only its mapped files, by their sizes */
} Input;

typedef VECTOR(Input) Inputs;

typedef enum { INPUT_SAME, INPUT_CHANGED, INPUT_MISSING } InputState;

typedef struct {
    const char *path;
    TraceHeader header;
    Verdict verdict; /* of no kind until it has been judged */
    FailPattern fail_on;
    char *schedule; /* that it followed, or null */
    bool has_branched;
    Rate rates[STAGES];
    Inputs inputs;
    char *home; /* of the JDK under test, or null */
    Strings other_homes;
    HangLimits limits; /* for runs before one has passed */
    uint64_t work;     /* up to the failure, as work_of counts */
    uint64_t last_event;
} Incident;

/* Executes nothing. `fail_on` replaces the trace's own, unless it is null. */
Incident *incident_load(const char *path, const char *fail_on);
void incident_free(Incident *incident);

bool incident_has_lost_jdk(const Incident *incident);

/* Replays it if its output is needed. Ends Reprise if it is no failure. */
void incident_judge(Incident *incident);

/* Calls `body` in a process of its own, and ends Reprise if that does not return. */
void incident_replay_apart(const Incident *incident, void (*body)(const Incident *, void *),
                           void *shared);

/* The files that a trace's run read, but for those in a search's own directories. */
Inputs inputs_of_trace(const char *path);
InputState input_state(const Input *input);
void inputs_free(Inputs *inputs);

#endif
