/* Works out a job's width: what it is charged for each second.
 *
 * The width is the first of these that exists: the job's size by the partition's weights, the rate
 * that the resource manager states, or its cores. That is multiplied by the charge factor. */
#pragma once

#include "lib/engine/model/resources.h"

#define MILLIONTHS INT64_C(1000000)

/* Core-seconds per second, kept to a millionth, and at most INT64_MAX. The struct is aligned to 8
 * bytes and not 16, so that arenas can hold it. */
typedef struct __attribute__((packed, aligned(8))) {
    Wide millionths;
} Width;

/* The weights of a core, a GPU, a GiB of memory and a node. If all are 0, there are no weights. */
typedef struct {
    Fraction of[RESOURCE_COUNT];
    bool largest_counts; /* only the largest term counts; otherwise the terms are summed */
} Weights;

#define WEIGHTS_NONE ((Weights){.of = {FRACTION_ZERO, FRACTION_ZERO, FRACTION_ZERO, FRACTION_ZERO}})

/* What a resource manager says that a run costs. Both are in millionths. */
typedef struct {
    OptionalAmount rate;
    OptionalAmount factor;
} StatedBilling;

/* Parses a weight or a charge factor: at most 10^6, with a denominator of at most 10^6. */
bool billing_parse_factor(const char *text, Fraction *factor, Error *error);

/* Parses a stated rate or factor of at most 10^12, and rounds it down to millionths. Empty text
 * gives an amount that is not given. */
bool billing_parse_stated(const char *text, OptionalAmount *millionths, Error *error);

/* Parses a run's rate and factor with billing_parse_stated. */
bool billing_parse_stated_run(const char *rate, const char *factor, StatedBilling *stated,
                              Error *error);

/* Applies the weights that are not NULL or empty. Together they must have a common denominator of
 * at most 10^6, as decimals with six places do. This bound keeps widths exact. */
bool billing_edit_weights(Weights *weights, const char *const edit[RESOURCE_COUNT], Error *error);

/* Applies "sum" or "max". NULL or empty changes nothing. */
bool billing_edit_combine(Weights *weights, const char *word, Error *error);
const char *billing_combine_name(const Weights *weights);

/* The width is rounded down and usage is rounded up, so a third of a core for 3 s comes to exactly
 * 1. A width above 0 is never rounded to 0, and one that is too large saturates. */
Width billing_width(const Weights *weights, OptionalAmount stated_rate, Fraction factor,
                    const Resources *size);

static inline Width width_of_whole(int64_t whole)
{
    return (Width){(Wide)whole * MILLIONTHS};
}

/* The usage of that many seconds, rounded up; saturates. `seconds` is not negative. */
int64_t width_usage(Width width, int64_t seconds);

/* The usage of a run from its second number `from` to `until`. It is rounded so that the parts of a
 * run add up to the whole. */
int64_t width_usage_between(Width width, int64_t from, int64_t until);

static inline int64_t width_rounded_up(Width width)
{
    return width_usage(width, 1);
}

static inline double width_as_real(Width width)
{
    return (double)width.millionths / MILLIONTHS;
}

/* As a decimal, such as "2.5". */
ShortText width_format(Width width);
