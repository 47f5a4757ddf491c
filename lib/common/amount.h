/* Whole 64-bit amounts and times: arithmetic that saturates, and their bounds. */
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

/* A field of an edit, which leaves the old value alone unless `given`. */
typedef struct {
    bool given;
    int64_t value;
} OptionalAmount;

static inline OptionalAmount amount_given(int64_t value)
{
    return (OptionalAmount){.given = true, .value = value};
}

/* The same for a field of text, where NULL or empty leaves the old value. */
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

/* The same for qsort, on an array of amounts. */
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
