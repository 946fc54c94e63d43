/* Typed growable arrays. A zeroed vector is empty; growing one moves its items. */
#ifndef BASE_VECTOR_H
#define BASE_VECTOR_H

#include "base/base.h"

#include <stdlib.h>
#include <string.h>

#define VECTOR(Item)             \
    struct {                     \
        __typeof__(Item) *items; \
        size_t count;            \
        size_t capacity;         \
    }

/* Replaces `removed` items at `index` with `added` uninitialised ones; returns the array. */
static inline __attribute__((returns_nonnull)) void *vector_splice(void *items, size_t *count,
                                                                   size_t *capacity,
                                                                   size_t item_size, size_t index,
                                                                   size_t removed, size_t added)
{
    size_t following = *count - index - removed;
    *count = *count - removed + added;
    if (!items || *count > *capacity) {
        *capacity = larger(*count * 2, 8);
        items = reallocate(items, *capacity * item_size);
    }
    if (following)
        memmove((char *)items + (index + added) * item_size,
                (char *)items + (index + removed) * item_size, following * item_size);
    return items;
}

#define VECTOR_SPLICE(vector, index, removed, added)                                     \
    ((vector).items = vector_splice((vector).items, &(vector).count, &(vector).capacity, \
                                    sizeof(__typeof__(*(vector).items)), index, removed, added))

#define VECTOR_INSERT(vector, index, ...)                    \
    do {                                                     \
        __typeof__(*(vector).items) inserted_ = __VA_ARGS__; \
        size_t index_ = (index);                             \
        VECTOR_SPLICE(vector, index_, 0, 1);                 \
        (vector).items[index_] = inserted_;                  \
    } while (0)

#define VECTOR_APPEND(vector, first, added)                                                       \
    do {                                                                                          \
        size_t added_ = (added);                                                                  \
        size_t index_ = (vector).count;                                                           \
        VECTOR_SPLICE(vector, index_, 0, added_);                                                 \
        if (added_)                                                                               \
            memcpy((vector).items + index_, first, added_ * sizeof(__typeof__(*(vector).items))); \
    } while (0)

#define VECTOR_PUSH(vector, ...) VECTOR_INSERT(vector, (vector).count, __VA_ARGS__)
#define VECTOR_REMOVE(vector, index) VECTOR_SPLICE(vector, index, 1, 0)
#define VECTOR_LAST(vector) ((vector).items[(vector).count - 1])
#define VECTOR_FREE(vector) (free((vector).items), memset(&(vector), 0, sizeof(vector)))

/* Gives a vector that was copied by assignment items of its own. */
#define VECTOR_DETACH(vector)            \
    ((vector).capacity = (vector).count, \
     (vector).items = duplicate((vector).items, VECTOR_BYTES(vector)))
#define VECTOR_BYTES(vector) ((vector).count * sizeof(__typeof__(*(vector).items)))

#define VECTOR_REMOVE_VALUE(vector, value)              \
    for (size_t index_ = (vector).count; index_-- > 0;) \
        if ((vector).items[index_] == (value)) {        \
            VECTOR_REMOVE(vector, index_);              \
            break;                                      \
        }

/* `item` points at each item in turn. The vector must not grow meanwhile. */
#define VECTOR_EACH(item, vector)                              \
    for (__typeof__ (&*(vector).items)(item) = (vector).items; \
         (item) && (item) < (vector).items + (vector).count; (item)++)

/* Sets `index` to the first item, in a sorted vector, for which `is_before` is false. */
#define VECTOR_SEARCH(index, vector, item, is_before)                    \
    do {                                                                 \
        (index) = 0;                                                     \
        for (size_t high_ = (vector).count; (index) < high_;) {          \
            size_t middle_ = ((index) + high_) / 2;                      \
            __typeof__((vector).items)(item) = &(vector).items[middle_]; \
            if (is_before)                                               \
                (index) = middle_ + 1;                                   \
            else                                                         \
                high_ = middle_;                                         \
        }                                                                \
    } while (0)

typedef VECTOR(uint8_t) Bytes;
typedef VECTOR(char *) Strings;

static inline void strings_free(Strings *strings)
{
    VECTOR_EACH (string, *strings)
        free(*string);
    VECTOR_FREE(*strings);
}

#endif
