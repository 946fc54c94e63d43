/* What a run uses in place of the recorded run's: another JDK, wherever in a script it is started,
 * and another version of one file. */
#ifndef RECORDER_SUBSTITUTES_H
#define RECORDER_SUBSTITUTES_H

#include "engine/engine.h"

typedef struct {
    char *jdk; /* as the user gave it, by its whole path; null to keep the recorded one */
    const char *old_home;
    Strings other_homes; /* of JVMs that stay as they are, such as a test harness's */
    const char *file;    /* resolved, or null */
    const char *file_substitute;
} Substitutes;

/* A build's `java` may be a script that starts the recorded one, which must then be left alone. */
typedef struct {
    const Substitutes *substitutes;
    VECTOR(int32_t) launchers; /* processes that have started it, and are no JVM yet */
} Redirector;

/* What is left of a path under this directory, from its slash on; or null. */
const char *path_under(const char *path, const char *directory);

/* Resolved if it exists, as a new string. */
char *resolved_path(const char *path);

/* The program to execute in place of this one, as a new string; or null. */
char *substitute_program(const Substitutes *substitutes, const char *path);

void redirector_observe(Redirector *redirector, const Engine *engine, const Record *record);
char *redirector_path(Redirector *redirector, const Process *process, const char *path,
                      bool is_exec);

#endif
