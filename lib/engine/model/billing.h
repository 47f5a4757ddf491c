/* Works out a job's width: what it is charged for each second.
 *
 * The width is the first of these that exists: the job's size by the partition's weights, the rate
 * that the resource manager states, its part of its nodes, or its cores. That is multiplied by the
 * charge factor. This file has the arithmetic, and node_billing.h what depends on nodes. */
#pragma once

#include "lib/engine/model/resource_list.h"

#define MILLIONTHS INT64_C(1000000)

/* Core-seconds per second, kept to a millionth, and at most INT64_MAX. The struct is aligned to 8
 * bytes and not 16, so that arenas can hold it. */
typedef struct __attribute__((packed, aligned(8))) {
    Wide millionths;
} Width;

/* A width before the charge factor, and before it is rounded. */
typedef struct {
    Wide dividend;
    Wide divisor; /* from 1 to INT64_MAX */
} BillingRate;

typedef struct {
    char *name; /* a resource or a type, such as "fpga" or "gpu:a100" */
    Fraction weight;
} NamedWeight;

/* Each weight gives a term of its own, so a GPU may count both as a GPU and by its type. If all are
 * 0, there are no weights. */
typedef struct {
    Fraction of[RESOURCE_COUNT]; /* of a core, a GPU, a GiB of memory and a node */
    ARRAY(NamedWeight) named;    /* owned; sorted by name, and none is 0 */
    bool largest_counts;         /* only the largest term counts; otherwise the terms are summed */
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

/* The same for one weight on any resource or type. A weight of 0 removes it. After a failure of
 * either function the weights may be half edited, so edit a copy. */
bool billing_edit_named_weight(Weights *weights, const char *name, const char *weight,
                               Error *error);

/* Appends the named weights, as in "fpga=2,gpu:a100=5/2". The next function applies such a text. */
void billing_format_named_weights(const Weights *weights, TextBuffer *text);
bool billing_parse_named_weights(Weights *weights, const char *text, Error *error);

Weights billing_copy_weights(const Weights *weights);
void billing_free_weights(Weights *weights);
bool billing_has_weights(const Weights *weights);

/* Applies "sum" or "max". NULL or empty changes nothing. */
bool billing_edit_combine(Weights *weights, const char *word, Error *error);
const char *billing_combine_name(const Weights *weights);

/* The rate of these amounts by the weights. Its divisor depends only on the weights. */
BillingRate billing_weigh(const Weights *weights, const Resources *size, const ResourceList *named);

/* Adds a term, or keeps the larger, as the weights say. Both rates are from billing_weigh. */
BillingRate billing_combine(const Weights *weights, BillingRate a, BillingRate b);

/* The width is rounded down and usage is rounded up, so a third of a core for 3 s comes to exactly
 * 1. A width above 0 is never rounded to 0, and one that is too large saturates. */
Width billing_rate_width(BillingRate rate, Fraction factor);

/* The width of only common resources, in a pool. */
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
