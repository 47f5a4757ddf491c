#include "lib/site/billing.h"

#include <stddef.h>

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

static bool has_weights(const Weights *weights)
{
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        if (weights->of[i].numerator != 0) {
            return true;
        }
    }
    return false;
}

int64_t billing_width(const Weights *weights, Fraction factor, const Resources *size)
{
    Wide sum = (Wide)size->of[RESOURCE_CORES];
    Wide divisor = 1;
    if (has_weights(weights)) {
        int64_t denominator = common_denominator(weights);
        sum = 0;
        divisor = (Wide)denominator * MIB_PER_GIB;
        for (int i = 0; i < RESOURCE_COUNT; i++) {
            int64_t weight = weights->of[i].numerator * (denominator / weights->of[i].denominator);
            sum += (Wide)weight * (Wide)size->of[i] * (i == RESOURCE_MEMORY ? 1 : MIB_PER_GIB);
        }
    }
    Wide dividend = 0;
    if (__builtin_mul_overflow(sum, (Wide)factor.numerator, &dividend)) {
        return INT64_MAX;
    }
    return amount_divide_up(dividend, divisor * (uint64_t)factor.denominator);
}
