/* Binary heaps in arrays. items[0] is the item that comes before all others.
 *
 * `is_before(a, b)` takes the addresses of two items. The operations are macros so that `is_before`
 * is inlined, which the planner needs. They evaluate their arguments more than once. */
#pragma once

#include "lib/common/memory.h"

/* Moves the item at `position` down until the heap is in order. items[position] is read and written
 * even if `count` is 0. */
#define HEAP_SIFT_DOWN(items, count, position, is_before)                                          \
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

/* HEAP_PUSH and HEAP_POP take an ARRAY. Read items[0] before HEAP_POP removes it. */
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

#define HEAP_POP(array, is_before)                                                                 \
    do {                                                                                           \
        (array).items[0] = (array).items[--(array).count];                                         \
        HEAP_SIFT_DOWN((array).items, (array).count, 0, is_before);                                \
    } while (0)
