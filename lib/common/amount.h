/* Exact arithmetic on amounts, times and fractions.
 *
 * The engine counts in whole 64-bit numbers, so that every machine gets the same result. A sum or
 * product that would overflow saturates instead: it stops at INT64_MAX or -INT64_MAX. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Holds any product of two amounts exactly. */
__extension__ typedef unsigned __int128 Wide;

#define SECONDS_PER_MINUTE INT64_C(60)
#define SECONDS_PER_HOUR INT64_C(3600)
#define SECONDS_PER_DAY INT64_C(86400)
#define SECONDS_PER_YEAR (365 * SECONDS_PER_DAY)

#define DURATION_MAX (100 * SECONDS_PER_YEAR)
#define TIME_MAX INT64_C(253402300799) /* the last second of the year 9999 */
#define TIME_NEVER INT64_MAX

/* A field of a request to edit something. Unless `given`, the old value is kept. */
typedef struct {
    bool given;
    int64_t value;
} OptionalAmount;

static inline OptionalAmount amount_given(int64_t value)
{
    return (OptionalAmount){.given = true, .value = value};
}

/* A text field of such a request keeps the old value if it is NULL or empty. */
static inline bool text_is_given(const char *text)
{
    return text != NULL && text[0] != '\0';
}

static inline int64_t amount_or(OptionalAmount amount, int64_t otherwise)
{
    return amount.given ? amount.value : otherwise;
}

static inline int64_t amount_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t amount_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* Negative, zero or positive as `a` is below, equal to or above `b`. */
static inline int amount_compare(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

/* amount_compare for qsort, on an array of int64_t. */
static inline int amount_compare_items(const void *a, const void *b)
{
    return amount_compare(*(const int64_t *)a, *(const int64_t *)b);
}

static inline int64_t amount_add(int64_t a, int64_t b)
{
    int64_t sum = 0;
    if (__builtin_add_overflow(a, b, &sum)) {
        return b > 0 ? INT64_MAX : -INT64_MAX;
    }
    return sum;
}

static inline int64_t amount_multiply(int64_t a, int64_t b)
{
    int64_t product = 0;
    if (__builtin_mul_overflow(a, b, &product)) {
        return (a > 0) == (b > 0) ? INT64_MAX : -INT64_MAX;
    }
    return product;
}

static inline int64_t amount_from_wide(Wide wide)
{
    return wide > INT64_MAX ? INT64_MAX : (int64_t)wide;
}

static inline int64_t amount_divide_up(Wide dividend, Wide divisor)
{
    return amount_from_wide(dividend / divisor + (dividend % divisor != 0));
}

/* Rounds towards minus infinity, where C rounds towards 0. `divisor` is above 0. */
static inline int64_t amount_divide_down(int64_t dividend, int64_t divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}

/* A rate, weight or factor of 0 or more, always in lowest terms. */
typedef struct {
    int64_t numerator;
    int64_t denominator; /* above 0 */
} Fraction;

#define FRACTION_ZERO ((Fraction){0, 1})
#define FRACTION_ONE ((Fraction){1, 1})

/* These three are exact when the result's lowest terms fit 63 bits. Otherwise the result is rounded
 * down to 62 significant bits or to a multiple of 2^-62, whichever is coarser, and saturates. */
Fraction fraction_make(Wide numerator, Wide denominator);
Fraction fraction_add(Fraction a, Fraction b);
Fraction fraction_multiply(Fraction a, Fraction b);

bool fraction_equal(Fraction a, Fraction b);

/* The least multiple of `denominator` that `fraction` can be written over; saturates. */
int64_t fraction_common_denominator(int64_t denominator, Fraction fraction);
