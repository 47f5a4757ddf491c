#include "lib/engine/model/billing.h"

#include <inttypes.h>

#include "lib/common/units.h"

#define STATED_MAX INT64_C(1000000000000)

enum {
    FACTOR_MAX = 1000000,
    MIB_PER_GIB = 1024,
};

bool billing_parse_factor(const char *text, Fraction *factor, Error *error)
{
    if (!units_parse_fraction(text, factor, error)) {
        return false;
    }
    if (factor->denominator > FACTOR_MAX || factor->numerator > FACTOR_MAX * factor->denominator) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "'%s' is out of range; use at most 1000000, with up to six decimal places",
                    text);
    }
    return true;
}

bool billing_parse_stated(const char *text, OptionalAmount *millionths, Error *error)
{
    *millionths = (OptionalAmount){0};
    if (!text_is_given(text)) {
        return true;
    }
    Fraction stated;
    if (!units_parse_fraction(text, &stated, error)) {
        return false;
    }
    Wide scaled = (Wide)stated.numerator * MILLIONTHS / (Wide)stated.denominator;
    if (scaled > (Wide)STATED_MAX * MILLIONTHS) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' is out of range; use at most 10^12", text);
    }
    *millionths = amount_given((int64_t)scaled);
    return true;
}

bool billing_parse_stated_run(const char *rate, const char *factor, StatedBilling *stated,
                              Error *error)
{
    if (!billing_parse_stated(rate, &stated->rate, error)) {
        return FAIL_IN(error, "the billing rate");
    }
    return billing_parse_stated(factor, &stated->factor, error) ||
           FAIL_IN(error, "the usage factor");
}

static int64_t common_denominator(const Weights *weights)
{
    int64_t denominator = 1;
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        if (weights->of[i].denominator != 1) {
            denominator = fraction_common_denominator(denominator, weights->of[i]);
        }
    }
    return denominator;
}

bool billing_edit_weights(Weights *weights, const char *const edit[RESOURCE_COUNT], Error *error)
{
    for (Resource i = RESOURCE_CORES; i < RESOURCE_COUNT; i++) {
        if (text_is_given(edit[i]) && !billing_parse_factor(edit[i], &weights->of[i], error)) {
            return FAIL_IN(error, "the weight of %s", resource_name(i));
        }
    }
    if (common_denominator(weights) > FACTOR_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "the weights have no common denominator up to 1000000; write them as decimals");
    }
    return true;
}

bool billing_edit_combine(Weights *weights, const char *word, Error *error)
{
    if (!text_is_given(word)) {
        return true;
    }
    if (strcmp(word, "sum") != 0 && strcmp(word, "max") != 0) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "weights cannot be combined by '%s'; give sum, or max for the largest term",
                    word);
    }
    weights->largest_counts = strcmp(word, "max") == 0;
    return true;
}

const char *billing_combine_name(const Weights *weights)
{
    return weights->largest_counts ? "max" : "sum";
}

static bool billing_has_weights(const Weights *weights)
{
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        if (weights->of[i].numerator != 0) {
            return true;
        }
    }
    return false;
}

/* The weighted size, times `denominator` and MIB_PER_GIB. */
static Wide weigh(const Weights *weights, int64_t denominator, const Resources *size)
{
    Wide sum = 0;
    Wide largest = 0;
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        int64_t weight = weights->of[i].numerator * (denominator / weights->of[i].denominator);
        Wide term = (Wide)weight * (Wide)size->of[i] * (i == RESOURCE_MEMORY ? 1 : MIB_PER_GIB);
        sum += term;
        largest = term > largest ? term : largest;
    }
    return weights->largest_counts ? largest : sum;
}

static Width divide(Wide dividend, Wide divisor)
{
    if (divisor == 1 && dividend < INT64_MAX) {
        return width_of_whole((int64_t)dividend);
    }
    Wide whole = dividend / divisor;
    if (whole >= INT64_MAX) {
        return width_of_whole(INT64_MAX);
    }
    Wide millionths = whole * MILLIONTHS + dividend % divisor * MILLIONTHS / divisor;
    return (Width){millionths == 0 && dividend > 0 ? 1 : millionths};
}

Width billing_width(const Weights *weights, OptionalAmount stated_rate, Fraction factor,
                    const Resources *size)
{
    Wide rate = (Wide)size->of[RESOURCE_CORES];
    Wide divisor = 1;
    if (billing_has_weights(weights)) {
        int64_t denominator = common_denominator(weights);
        rate = weigh(weights, denominator, size);
        divisor = (Wide)denominator * MIB_PER_GIB;
    } else if (stated_rate.given) {
        rate = (Wide)stated_rate.value;
        divisor = MILLIONTHS;
    }
    Wide dividend = 0;
    if (__builtin_mul_overflow(rate, (Wide)factor.numerator, &dividend)) {
        return width_of_whole(INT64_MAX);
    }
    return divide(dividend, divisor * (uint64_t)factor.denominator);
}

int64_t width_usage(Width width, int64_t seconds)
{
    Wide product = 0;
    if (__builtin_mul_overflow(width.millionths, (Wide)seconds, &product)) {
        return INT64_MAX;
    }
    /* Plans do this for each job, and dividing 64 bits is much quicker than dividing 128. */
    if (product < INT64_MAX - MILLIONTHS) {
        return ((int64_t)product + MILLIONTHS - 1) / MILLIONTHS;
    }
    return amount_divide_up(product, MILLIONTHS);
}

int64_t width_usage_between(Width width, int64_t from, int64_t until)
{
    if (until <= from) {
        return 0;
    }
    int64_t usage = width_usage(width, until);
    /* The difference of two saturated amounts would be 0. */
    return usage == INT64_MAX ? width_usage(width, until - from) : usage - width_usage(width, from);
}

ShortText width_format(Width width)
{
    ShortText result = units_format("%" PRId64 ".%06d", (int64_t)(width.millionths / MILLIONTHS),
                                    (int)(width.millionths % MILLIONTHS));
    char *last = result.text + strlen(result.text) - 1;
    while (*last == '0') {
        last--;
    }
    last[*last == '.' ? 0 : 1] = '\0';
    return result;
}
