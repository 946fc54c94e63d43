/* Binary search with gaps, and delta debugging. */
#include "search/narrow.h"

/* Of those between two that have not been asked, the nearest to the middle; or NEVER. */
static size_t middle_unasked(const bool *asked, size_t low, size_t high)
{
    size_t middle = low + (high - low) / 2;
    for (size_t distance = 0; distance < high - low; distance++) {
        if (distance < middle - low && !asked[middle - distance])
            return middle - distance;
        if (middle + distance < high && !asked[middle + distance])
            return middle + distance;
    }
    return NEVER;
}

Bisection bisect(size_t count, Answer (*ask)(void *context, size_t index), void *context)
{
    Bisection result = {NEVER, NEVER, NEVER, NEVER};
    Answer first = ANSWER_UNKNOWN, last = ANSWER_UNKNOWN;
    for (size_t i = 0; first == ANSWER_UNKNOWN && i < count; i++)
        result.first = (first = ask(context, i)) == ANSWER_UNKNOWN ? NEVER : i;
    for (size_t i = count; last == ANSWER_UNKNOWN && i-- > 0 && i > result.first;)
        result.last = (last = ask(context, i)) == ANSWER_UNKNOWN ? NEVER : i;
    if (last == ANSWER_UNKNOWN || last == first)
        return result;
    bool *asked = allocate_zeroed(count * sizeof *asked);
    result.before = result.first;
    result.boundary = result.last;
    asked[result.first] = true;
    for (size_t next; (next = middle_unasked(asked, result.before, result.boundary)) != NEVER;) {
        asked[next] = true;
        Answer answer = ask(context, next);
        if (answer != ANSWER_UNKNOWN)
            *(answer == first ? &result.before : &result.boundary) = next;
    }
    free(asked);
    return result;
}

size_t count_kept(const bool *kept, size_t count)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += kept[i];
    return total;
}

/* Tries to do without each run of `size` kept items. Returns whether it could for any. */
static bool drop_chunks(bool *kept, size_t count, size_t size,
                        Answer (*ask)(void *context, const bool *kept), void *context)
{
    bool has_dropped = false;
    bool *trial = allocate_zeroed(count + 1);
    for (size_t next = 0; next < count;) {
        memcpy(trial, kept, count);
        size_t dropped = 0;
        for (; next < count && dropped < size; next++) {
            dropped += trial[next];
            trial[next] = false;
        }
        if (dropped && ask(context, trial) == ANSWER_YES) {
            memcpy(kept, trial, count);
            has_dropped = true;
        }
    }
    free(trial);
    return has_dropped;
}

void minimise(bool *kept, size_t count, Answer (*ask)(void *context, const bool *kept),
              void *context)
{
    for (size_t size = count; size > 1; size = smaller((size + 1) / 2, count_kept(kept, count)))
        drop_chunks(kept, count, size, ask, context);
    while (drop_chunks(kept, count, 1, ask, context))
        continue;
}
