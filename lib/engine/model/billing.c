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
    ARRAY_FOREACH(const NamedWeight, item, weights->named) {
        denominator = fraction_common_denominator(denominator, item->weight);
    }
    return denominator;
}

static bool check_denominator(const Weights *weights, Error *error)
{
    return common_denominator(weights) <= FACTOR_MAX ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "the weights have no common denominator up to 1000000; write them as decimals");
}

bool billing_edit_weights(Weights *weights, const char *const edit[RESOURCE_COUNT], Error *error)
{
    for (Resource i = RESOURCE_CORES; i < RESOURCE_COUNT; i++) {
        if (text_is_given(edit[i]) && !billing_parse_factor(edit[i], &weights->of[i], error)) {
            return FAIL_IN(error, "the weight of %s", resource_name(i));
        }
    }
    return check_denominator(weights, error);
}

static void set_named_weight(Weights *weights, const char *name, Fraction weight)
{
    size_t at = 0;
    while (at < weights->named.count && strcmp(weights->named.items[at].name, name) < 0) {
        at++;
    }
    if (at < weights->named.count && strcmp(weights->named.items[at].name, name) == 0) {
        free(weights->named.items[at].name);
        ARRAY_REMOVE(weights->named, at);
    }
    if (weight.numerator != 0) {
        ARRAY_INSERT(weights->named, at, ((NamedWeight){memory_copy_text(name), weight}));
    }
}

bool billing_edit_named_weight(Weights *weights, const char *name, const char *weight, Error *error)
{
    Fraction parsed;
    if (!resource_name_check_single(name, error)) {
        return false;
    }
    if (!billing_parse_factor(weight, &parsed, error)) {
        return FAIL_IN(error, "the weight of %s", name);
    }
    Resource common = resource_name_common(name);
    if (common != RESOURCE_COUNT) {
        weights->of[common] = parsed;
    } else {
        set_named_weight(weights, name, parsed);
    }
    if (weights->named.count > RESOURCE_LIST_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "give weights to at most %d resources",
                    RESOURCE_LIST_MAX);
    }
    return check_denominator(weights, error);
}

void billing_format_named_weights(const Weights *weights, TextBuffer *text)
{
    text_append(text, "%s", "");
    ARRAY_FOREACH(const NamedWeight, item, weights->named) {
        text_append(text, "%s%s=%" PRId64, item != weights->named.items ? "," : "", item->name,
                    item->weight.numerator);
        if (item->weight.denominator != 1) {
            text_append(text, "/%" PRId64, item->weight.denominator);
        }
    }
}

bool billing_parse_named_weights(Weights *weights, const char *text, Error *error)
{
    if (!text_is_given(text)) {
        return true;
    }
    char *copy = memory_copy_text(text);
    bool is_valid = true;
    for (char *rest = copy; is_valid && rest != NULL;) {
        char *weight = strsep(&rest, ",");
        const char *name = strsep(&weight, "=");
        is_valid = weight != NULL ? billing_edit_named_weight(weights, name, weight, error)
                                  : FAIL(error, ERROR_INVALID_ARGUMENT,
                                         "'%.80s' has no weight; write NAME=WEIGHT", name);
    }
    free(copy);
    return is_valid;
}

Weights billing_copy_weights(const Weights *weights)
{
    Weights copy = {.largest_counts = weights->largest_counts};
    memcpy(copy.of, weights->of, sizeof(copy.of));
    ARRAY_FOREACH(const NamedWeight, item, weights->named) {
        ARRAY_PUSH(copy.named, ((NamedWeight){memory_copy_text(item->name), item->weight}));
    }
    return copy;
}

void billing_free_weights(Weights *weights)
{
    ARRAY_FOREACH(NamedWeight, item, weights->named) {
        free(item->name);
    }
    ARRAY_FREE(weights->named);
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

bool billing_has_weights(const Weights *weights)
{
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        if (weights->of[i].numerator != 0) {
            return true;
        }
    }
    return weights->named.count > 0;
}

static Wide combine(const Weights *weights, Wide a, Wide b)
{
    if (weights->largest_counts) {
        return a > b ? a : b;
    }
    return a + b;
}

/* A term is below 2^113, so the sum of all cannot overflow. */
static Wide term(Fraction weight, int64_t denominator, int64_t amount)
{
    return (Wide)(weight.numerator * (denominator / weight.denominator)) * (Wide)amount;
}

BillingRate billing_weigh(const Weights *weights, const Resources *size, const ResourceList *named)
{
    int64_t denominator = common_denominator(weights);
    Wide sum = 0;
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        Wide scale = i == RESOURCE_MEMORY ? 1 : MIB_PER_GIB;
        sum = combine(weights, sum, term(weights->of[i], denominator, size->of[i]) * scale);
    }
    ARRAY_FOREACH(const NamedWeight, item, weights->named) {
        int64_t amount = resource_list_total(named, item->name);
        sum = combine(weights, sum, term(item->weight, denominator, amount) * MIB_PER_GIB);
    }
    return (BillingRate){sum, (Wide)denominator * MIB_PER_GIB};
}

BillingRate billing_combine(const Weights *weights, BillingRate a, BillingRate b)
{
    return (BillingRate){combine(weights, a.dividend, b.dividend), a.divisor};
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

Width billing_rate_width(BillingRate rate, Fraction factor)
{
    Wide dividend = 0;
    if (__builtin_mul_overflow(rate.dividend, (Wide)factor.numerator, &dividend)) {
        return width_of_whole(INT64_MAX);
    }
    return divide(dividend, rate.divisor * (uint64_t)factor.denominator);
}

Width billing_width(const Weights *weights, OptionalAmount stated_rate, Fraction factor,
                    const Resources *size)
{
    BillingRate rate = {(Wide)size->of[RESOURCE_CORES], 1};
    if (billing_has_weights(weights)) {
        rate = billing_weigh(weights, size, &(ResourceList){0});
    } else if (stated_rate.given) {
        rate = (BillingRate){(Wide)stated_rate.value, MILLIONTHS};
    }
    return billing_rate_width(rate, factor);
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
