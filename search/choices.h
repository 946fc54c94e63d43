/* Parts of a recorded command that a run can do without: JVM options, or the lines of a file. */
#ifndef SEARCH_CHOICES_H
#define SEARCH_CHOICES_H

#include "search/setup.h"

/* One option. Some are lists, as -Xjit:a,b is, and then each member is a choice. */
typedef struct {
    const char *variable; /* that holds it; null for the command */
    size_t word;          /* its place in the command */
    char *prefix;         /* of a list; else null */
    char *text;
    size_t first; /* of its choices */
    size_t count; /* 0 if it always stays */
    bool is_added;
} Option;

typedef struct {
    Strings items; /* as a person would name each */
    VECTOR(Option) options;
    char *file; /* whose lines they are, resolved; or null */
} Choices;

/* Those of the command and its environment; or with a list, those in it, recorded or not. */
Choices choices_of_options(const Incident *incident, const char *list);
Choices choices_of_lines(const Incident *incident, const char *file);
void choices_free(Choices *choices);

/* `spare` is a path at which the kept lines can be written. */
void choices_apply(const Choices *choices, const bool *kept, Setup *setup, const char *spare);

#endif
