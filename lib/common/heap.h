/* Binary heaps in arrays, with the first item on top.
 *
 * `is_before(a, b)` takes the addresses of two items. These are macros so that it is inlined, which
 * the planner needs. They evaluate their arguments more than once. */
#pragma once

#include "lib/common/memory.h"

/* Moves the item at `position` down to its place. A position of 0 needs room for one item. */
#define HEAP_SINK(items, count, position, is_before)                                               \
    do {                                                                                           \
        size_t hole = (position);                                                                  \
        __typeof__(*(items)) sinking = (items)[hole];                                              \
        for (size_t below = 2 * hole + 1; below < (count); hole = below, below = 2 * hole + 1) {   \
            below += below + 1 < (count) && is_before(&(items)[below + 1], &(items)[below]);       \
            if (!is_before(&(items)[below], &sinking)) {                                           \
                break;                                                                             \
            }                                                                                      \
            (items)[hole] = (items)[below];                                                        \
        }                                                                                          \
        (items)[hole] = sinking;                                                                   \
    } while (0)

/* These two are for an ARRAY. */
#define HEAP_PUSH(array, item, is_before)                                                          \
    do {                                                                                           \
        ARRAY_PUSH(array, item);                                                                   \
        size_t hole = (array).count - 1;                                                           \
        for (; hole > 0 && is_before(&(item), &(array).items[(hole - 1) / 2]);                     \
             hole = (hole - 1) / 2) {                                                              \
            (array).items[hole] = (array).items[(hole - 1) / 2];                                   \
        }                                                                                          \
        (array).items[hole] = (item);                                                              \
    } while (0)

#define HEAP_DROP_TOP(array, is_before)                                                            \
    do {                                                                                           \
        (array).items[0] = (array).items[--(array).count];                                         \
        HEAP_SINK((array).items, (array).count, 0, is_before);                                     \
    } while (0)
