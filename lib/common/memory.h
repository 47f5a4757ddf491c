/* Allocation that ends the process when memory runs out, and growable arrays.
 *
 * Callers therefore never check for NULL. Ending the daemon is safe, because everything that it has
 * acknowledged is in the database. libfairshare must not call these functions. */
#pragma once

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* Prints "out of memory" on standard error, and exits with status 1. */
_Noreturn void memory_exhausted(void);

/* By default uthash would exit without a message. */
#undef uthash_fatal
#define uthash_fatal(message) memory_exhausted()

/* As malloc, for a library that takes an allocator. */
void *memory_allocate(size_t size) __attribute__((returns_nonnull));

/* Returns `memory`, which a library has allocated, or exits if it is NULL. */
void *memory_require(void *memory) __attribute__((returns_nonnull));

/* Zeroed memory for `count` items. Release it with free(). */
void *memory_new(size_t count, size_t item_size) __attribute__((returns_nonnull));

char *memory_copy_text(const char *text) __attribute__((returns_nonnull));

/* Reallocates `items` to hold at least `wanted` items. The ARRAY macros call this. */
void *memory_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
    __attribute__((returns_nonnull));

#define COUNT_OF(fixed_array) (sizeof(fixed_array) / sizeof((fixed_array)[0]))

/* Marks a parameter that a function has only because the type of a callback demands it. */
#define UNUSED __attribute__((unused))

/* A growable array, empty when zeroed. The macros evaluate their arguments more than once. */
#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* Points `item` at each item in turn. The loop must not add items or remove any. */
#define ARRAY_FOREACH(type, item, array)                                                           \
    for (type *item = (array).items; item != NULL && item < (array).items + (array).count; item++)

#define ARRAY_RESERVE(array, wanted)                                                               \
    do {                                                                                           \
        if ((wanted) > (array).capacity) {                                                         \
            (array).items =                                                                        \
                memory_grow((array).items, &(array).capacity, (wanted), sizeof(*(array).items));   \
        }                                                                                          \
    } while (0)

#define ARRAY_PUSH(array, item)                                                                    \
    do {                                                                                           \
        ARRAY_RESERVE(array, (array).count + 1);                                                   \
        (array).items[(array).count++] = (item);                                                   \
    } while (0)

#define ARRAY_INSERT(array, index, item)                                                           \
    do {                                                                                           \
        ARRAY_RESERVE(array, (array).count + 1);                                                   \
        memmove(&(array).items[(index) + 1], &(array).items[index],                                \
                ((array).count - (index)) * sizeof(*(array).items));                               \
        (array).items[index] = (item);                                                             \
        (array).count++;                                                                           \
    } while (0)

#define ARRAY_REMOVE(array, index)                                                                 \
    do {                                                                                           \
        (array).count--;                                                                           \
        memmove(&(array).items[index], &(array).items[(index) + 1],                                \
                ((array).count - (index)) * sizeof(*(array).items));                               \
    } while (0)

#define ARRAY_SORT(array, compare)                                                                 \
    do {                                                                                           \
        if ((array).count > 1) {                                                                   \
            qsort((array).items, (array).count, sizeof(*(array).items), compare);                  \
        }                                                                                          \
    } while (0)

#define ARRAY_FREE(array)                                                                          \
    do {                                                                                           \
        free((array).items);                                                                       \
        memset(&(array), 0, sizeof(array));                                                        \
    } while (0)
