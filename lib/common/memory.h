/* Allocation that ends the process when memory runs out, and growable arrays.
 *
 * Stopping is safe: everything that was acknowledged is in the database. */
#pragma once

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* Says so on standard error, and exits with status 1. */
_Noreturn void memory_exhausted(void);

/* uthash's own would exit without a word. */
#undef uthash_fatal
#define uthash_fatal(message) memory_exhausted()

/* For a library that takes an allocator. Never NULL. */
void *memory_allocate(size_t size) __attribute__((returns_nonnull));

/* Passes on what a library has allocated. Never NULL. */
void *memory_require(void *memory) __attribute__((returns_nonnull));

/* Zeroed memory for `count` items. Never NULL; release with free(). */
void *memory_new(size_t count, size_t item_size) __attribute__((returns_nonnull));

char *memory_copy_text(const char *text) __attribute__((returns_nonnull));

/* Returns `items`, moved if need be, with room for `wanted`. Use the ARRAY macros instead. */
void *memory_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
    __attribute__((returns_nonnull));

#define COUNT_OF(fixed_array) (sizeof(fixed_array) / sizeof((fixed_array)[0]))

/* A growable array, empty when zeroed. The macros evaluate their arguments more than once. */
#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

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
