/* Narrowing a list down by asking of its parts. Knows nothing of what is asked. */
#ifndef SEARCH_NARROW_H
#define SEARCH_NARROW_H

#include "search/rerun.h"

typedef struct {
    /* Indices of builds that gave an answer; NEVER if there is none. */
    size_t first;
    size_t last;
    size_t before;   /* the last that is like the first */
    size_t boundary; /* the first that is not; only unanswered ones lie between the two */
} Bisection;

/* Asks of the ends first, and of no build twice. A build with no answer is passed over. */
Bisection bisect(size_t count, Answer (*ask)(void *context, size_t index), void *context);

/* Clears as many of the flags as it can while the answer stays yes, which it must be at the start.
 * Afterwards no single one can be cleared. */
void minimise(bool *kept, size_t count, Answer (*ask)(void *context, const bool *kept),
              void *context);
size_t count_kept(const bool *kept, size_t count);

#endif
