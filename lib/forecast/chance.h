/* Numbers that look random, and depend on nothing but what they are made from. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t state;
} Chance;

/* At least 0, and below 1. The mixing is that of SplitMix64. */
static inline double chance_next(Chance *chance)
{
    chance->state += UINT64_C(0x9E3779B97F4A7C15);
    uint64_t bits = chance->state;
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94D049BB133111EB);
    return (double)((bits ^ (bits >> 31)) >> 11) * 0x1p-53;
}

/* A sequence of its own for each rehearsal and subject, such as a job's serial. */
static inline Chance chance_of(int rehearsal, int64_t subject)
{
    return (Chance){(uint64_t)subject << 8 | (uint64_t)rehearsal};
}
