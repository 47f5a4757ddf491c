/* Amounts that saturate, and fractions that round only when they must. */
#include "lib/common/amount.h"
#include "tests/unit/suites.h"

START_TEST(amounts_saturate)
{
    ck_assert_int_eq(amount_add(INT64_MAX - 1, 2), INT64_MAX);
    ck_assert_int_eq(amount_add(-INT64_MAX, -2), -INT64_MAX);
    ck_assert_int_eq(amount_multiply(INT64_MAX, 2), INT64_MAX);
    ck_assert_int_eq(amount_multiply(INT64_MAX, -2), -INT64_MAX);
    ck_assert_int_eq(amount_multiply(-INT64_MAX, -2), INT64_MAX);
    ck_assert_int_eq(amount_divide_up((Wide)INT64_MAX * 4, 2), INT64_MAX);
}

START_TEST(fractions_are_exact_and_in_lowest_terms)
{
    ck_assert(fraction_equal(fraction_make(0, 9), FRACTION_ZERO));
    ck_assert(fraction_equal(fraction_add((Fraction){1, 6}, (Fraction){1, 3}), (Fraction){1, 2}));
    Fraction product = fraction_multiply((Fraction){INT64_MAX, 3}, (Fraction){2, INT64_MAX});
    ck_assert(fraction_equal(product, (Fraction){2, 3}));
    ck_assert_int_eq(fraction_common_denominator(4, (Fraction){1, 6}), 12);
}

START_TEST(fractions_too_fine_or_too_large_round_down)
{
    Wide huge = (Wide)1 << 100;
    ck_assert(fraction_equal(fraction_make(3 * huge + 1, 2 * huge), (Fraction){3, 2}));
    ck_assert(fraction_equal(fraction_make(1, huge), FRACTION_ZERO));
    ck_assert(fraction_equal(fraction_make(huge, 3), (Fraction){INT64_MAX, 1}));
}

Suite *arithmetic_suite(void)
{
    const TTest *tests[] = {
        amounts_saturate,
        fractions_are_exact_and_in_lowest_terms,
        fractions_too_fine_or_too_large_round_down,
    };
    return suite_of("arithmetic", tests, COUNT_OF(tests));
}
