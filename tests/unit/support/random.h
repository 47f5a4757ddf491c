/* Seeded random numbers (SplitMix64), the same on every machine. */
#pragma once

#include "lib/common/amount.h"

typedef struct {
    uint64_t state; /* the seed, at first */
} Random;

/* From `low` to `high`, both included. */
static inline int64_t random_between(Random *random, int64_t low, int64_t high)
{
    random->state += UINT64_C(0x9E3779B97F4A7C15);
    uint64_t bits = random->state;
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94D049BB133111EB);
    bits ^= bits >> 31;
    return low + (int64_t)(bits % (uint64_t)(high - low + 1));
}

static inline size_t random_index(Random *random, size_t count)
{
    return (size_t)random_between(random, 0, (int64_t)count - 1);
}

static inline bool random_one_in(Random *random, int64_t chances)
{
    return random_between(random, 1, chances) == 1;
}

#define RANDOM_ITEM(random, fixed_array)                                                           \
    ((fixed_array)[random_index(random, COUNT_OF(fixed_array))])
