/* Typed values, one on a line. Each is in range, and reads back the same from its printed form. */
#include <inttypes.h>

#include "lib/common/calendar.h"
#include "lib/common/memory.h"
#include "lib/common/number.h"
#include "tests/fuzz/support/require.h"
#include "tests/fuzz/support/target.h"

typedef struct {
    bool (*parse)(const char *text, int64_t *value, Error *error);
    ShortText (*format)(int64_t value);
    int64_t least;
    int64_t most;
} Kind;

static ShortText format_integer(int64_t value)
{
    return units_format("%" PRId64, value);
}

static ShortText format_exact_core_hours(int64_t core_seconds)
{
    return units_format("%" PRId64 "/3600", core_seconds);
}

static void test_kind(const Kind *kind, const char *text)
{
    int64_t value = 0;
    int64_t again = 0;
    Error error = {0};
    if (explained(kind->parse(text, &value, &error), &error)) {
        REQUIRE_OF(text, value >= kind->least && value <= kind->most);
        REQUIRE_OF(text, kind->parse(kind->format(value).text, &again, &error) && again == value);
    }
}

static void test_fraction(const char *text)
{
    Fraction value;
    Fraction again;
    Error error = {0};
    if (explained(units_parse_fraction(text, &value, &error), &error)) {
        REQUIRE_OF(text, value.numerator >= 0 && value.denominator > 0);
        REQUIRE_OF(text, units_parse_fraction(units_format_fraction(value).text, &again, &error));
        REQUIRE_OF(text, fraction_equal(value, again));
    }
}

/* A style settles what could be read in two ways, and never changes what could not. */
static void test_written_number(const char *text)
{
    NumberStyle own = {0};
    number_style_learn(&own, text);
    const NumberStyle styles[] = {
        own, {.commas_group = true}, {.commas_are_decimal = true}, {.commas_separate = true}};
    Fraction plain;
    Error error = {0};
    bool is_clear = explained(number_parse(text, (NumberStyle){0}, &plain, &error), &error);
    for (size_t i = 0; i < COUNT_OF(styles); i++) {
        Fraction number;
        if (explained(number_parse(text, styles[i], &number, &error), &error)) {
            REQUIRE_OF(text, number.numerator >= 0 && number.denominator > 0);
            REQUIRE_OF(text, !is_clear || fraction_equal(number, plain));
        }
        int64_t amount = 0;
        if (explained(number_parse_core_hours(text, styles[i], &amount, &error), &error)) {
            REQUIRE_OF(text, amount >= 0 && amount < INT64_MAX);
        }
    }
}

static void test_line(const char *text)
{
    static const Kind kinds[] = {
        {units_parse_count, format_integer, 0, INT64_MAX},
        {units_parse_integer, format_integer, -INT64_MAX, INT64_MAX},
        {units_parse_duration, units_format_duration, 0, DURATION_MAX},
        {units_parse_time, units_format_time, 0, TIME_MAX},
        {units_parse_memory, units_format_memory, 0, INT64_MAX - 1},
        {units_parse_core_hours, format_exact_core_hours, 0, INT64_MAX - 1},
        {day_parse, day_format, 0, TIME_MAX / SECONDS_PER_DAY},
        {month_parse, month_format, INT64_C(1970) * 12, INT64_C(9999) * 12 + 11},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        test_kind(&kinds[i], text);
    }
    test_fraction(text);
    test_written_number(text);
}

static void test(const Input *input)
{
    input_test_lines(input, test_line);
}

const Target units_target = {.name = "units", .test = test, .short_runs = 300};
