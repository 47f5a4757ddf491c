/* Fractions of 0 or more, for rates, weights and factors. Always in lowest terms. */
#pragma once

#include "lib/common/amount.h"

typedef struct {
    int64_t numerator;
    int64_t denominator; /* above 0 */
} Fraction;

#define FRACTION_ZERO ((Fraction){0, 1})
#define FRACTION_ONE ((Fraction){1, 1})

/* Exact when the lowest terms fit 63 bits. Otherwise rounded down to 62 significant bits or to a
 * multiple of 2^-62, whichever is coarser, and saturated. The same holds for sums and products. */
Fraction fraction_make(Wide numerator, Wide denominator);
Fraction fraction_add(Fraction a, Fraction b);
Fraction fraction_multiply(Fraction a, Fraction b);

bool fraction_equal(Fraction a, Fraction b);

/* The least multiple of `denominator` that `fraction` can be written over; saturates. */
int64_t fraction_common_denominator(int64_t denominator, Fraction fraction);
