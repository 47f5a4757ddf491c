/* Numbers that look random, and depend on nothing but what they are made from. */
#pragma once

#include <stdint.h>

typedef enum {
    CHANCE_OF_JOB,      /* by serial */
    CHANCE_OF_PEERS,    /* by membership */
    CHANCE_OF_ARRIVALS, /* likewise */
} ChanceKind;

typedef struct {
    uint64_t state;
} Chance;

/* A sequence of its own for each subject in each of up to 256 rehearsals. */
static inline Chance chance_of(ChanceKind kind, int64_t subject, int rehearsal)
{
    return (Chance){(uint64_t)subject << 10U | (uint64_t)kind << 8U | (uint64_t)rehearsal};
}

/* At least 0, and below 1. The mixing is that of SplitMix64. */
static inline double chance_next(Chance *chance)
{
    chance->state += UINT64_C(0x9E3779B97F4A7C15);
    uint64_t bits = chance->state;
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94D049BB133111EB);
    return (double)((bits ^ (bits >> 31)) >> 11) * 0x1p-53;
}
