/* Numbers that look random, and depend on nothing but what they are made from. */
#pragma once

#include <stdint.h>

typedef enum {
    RANDOM_OF_JOB,      /* by serial */
    RANDOM_OF_PEERS,    /* by membership */
    RANDOM_OF_ARRIVALS, /* likewise */
} RandomStream;

typedef struct {
    uint64_t state;
} Random;

/* A sequence of its own for each subject in each of up to 256 rehearsals. */
static inline Random random_of(RandomStream kind, int64_t subject, int simulation)
{
    return (Random){(uint64_t)subject << 10U | (uint64_t)kind << 8U | (uint64_t)simulation};
}

/* At least 0, and below 1. The mixing is that of SplitMix64. */
static inline double random_next(Random *random)
{
    random->state += UINT64_C(0x9E3779B97F4A7C15);
    uint64_t bits = random->state;
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94D049BB133111EB);
    return (double)((bits ^ (bits >> 31)) >> 11) * 0x1p-53;
}
