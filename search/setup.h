/* A recorded command, made ready to run again: as it was, or with another JDK or other options. */
#ifndef SEARCH_SETUP_H
#define SEARCH_SETUP_H

#include "search/incident.h"

typedef struct {
    const Incident *incident;
    Strings command;
    Strings environment;
    Substitutes substitutes;
    bool virtual_clock;
    bool has_changed_inputs; /* besides the system's settings, and a JDK that has been replaced */
} Setup;

/* `jdk` may be null. Otherwise it must have a bin/java. */
Setup setup_create(const Incident *incident, const char *jdk);
void setup_free(Setup *setup);

/* Null if the JDK's `java -version` works; else the reason, as a new string. */
char *jdk_start_problem(const char *jdk);

/* The files of a JDK that it does not use count as the same. */
InputState setup_input_state(const Setup *setup, const Input *input);

/* Adds the variable if it is new. */
void setup_set_variable(Setup *setup, const char *name, const char *value);
const char *setup_variable(const Setup *setup, const char *name);

/* For a hunt or a lab. They point into the setup, which must not change afterwards. */
HuntOptions setup_hunt_options(Setup *setup);

/* Lines and offsets move when code is rebuilt, so they count only where nothing was. */
bool setup_is_same_failure(const Setup *setup, const Verdict *verdict);

#endif
