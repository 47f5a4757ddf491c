#include "lib/common/amount.h"

enum {
    ROUNDED_BITS = 62
};

static Wide greatest_common_divisor(Wide a, Wide b)
{
    while (b != 0) {
        Wide rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static Fraction round_down(Wide numerator, Wide denominator)
{
    Wide whole = numerator / denominator;
    Wide rest = numerator % denominator;
    if (whole >> ROUNDED_BITS != 0) {
        return (Fraction){amount_from_wide(whole), 1};
    }
    while (denominator > UINT64_MAX) {
        denominator >>= 1;
        rest >>= 1;
    }
    int places = ROUNDED_BITS;
    while ((whole << places) >> ROUNDED_BITS != 0) {
        places--;
    }
    return fraction_make((whole << places) + (rest << places) / denominator, (Wide)1 << places);
}

Fraction fraction_make(Wide numerator, Wide denominator)
{
    Wide divisor = greatest_common_divisor(numerator, denominator);
    numerator /= divisor;
    denominator /= divisor;
    if (numerator > INT64_MAX || denominator > INT64_MAX) {
        return round_down(numerator, denominator);
    }
    return (Fraction){(int64_t)numerator, (int64_t)denominator};
}

Fraction fraction_add(Fraction a, Fraction b)
{
    Wide left = (Wide)a.numerator * (Wide)b.denominator;
    Wide right = (Wide)b.numerator * (Wide)a.denominator;
    return fraction_make(left + right, (Wide)a.denominator * (Wide)b.denominator);
}

Fraction fraction_multiply(Fraction a, Fraction b)
{
    return fraction_make((Wide)a.numerator * (Wide)b.numerator,
                         (Wide)a.denominator * (Wide)b.denominator);
}

bool fraction_equal(Fraction a, Fraction b)
{
    return a.numerator == b.numerator && a.denominator == b.denominator;
}

int64_t fraction_common_denominator(int64_t denominator, Fraction fraction)
{
    Wide divisor = greatest_common_divisor((Wide)denominator, (Wide)fraction.denominator);
    return amount_from_wide((Wide)denominator / divisor * (Wide)fraction.denominator);
}
