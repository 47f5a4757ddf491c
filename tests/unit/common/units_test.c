/* Numbers, sizes and times as people type and read them. */
#include <inttypes.h>

#include "lib/common/units.h"
#include "tests/unit/suites.h"

typedef bool Parser(const char *text, int64_t *result, Error *error);
typedef ShortText Formatter(int64_t amount);

typedef struct {
    const char *text;
    int64_t amount;
} Example;

/* Each list ends with a NULL text. */

static void assert_parses(Parser *parse, const Example *examples)
{
    for (; examples->text != NULL; examples++) {
        int64_t amount = 0;
        Error error;
        ck_assert_msg(parse(examples->text, &amount, &error), "%s", error.message);
        ck_assert_msg(amount == examples->amount, "'%s' gave %" PRId64, examples->text, amount);
    }
}

static void assert_refuses(Parser *parse, const char *const *texts)
{
    for (; *texts != NULL; texts++) {
        int64_t amount = 0;
        Error error;
        ck_assert_msg(!parse(*texts, &amount, &error), "'%s' gave %" PRId64, *texts, amount);
        ck_assert_int_eq(error.code, ERROR_INVALID_ARGUMENT);
        ck_assert_ptr_nonnull(strstr(error.message, *texts));
    }
}

static void assert_formats(Formatter *format, const Example *examples)
{
    for (; examples->text != NULL; examples++) {
        ShortText actual = format(examples->amount);
        ck_assert_str_eq(actual.text, examples->text);
    }
}

#define EXAMPLES(...) ((const Example[]){__VA_ARGS__, {NULL, 0}})
#define TEXTS(...) ((const char *const[]){__VA_ARGS__, NULL})

START_TEST(whole_numbers)
{
    assert_parses(units_parse_count,
                  EXAMPLES({"0", 0}, {"010", 10}, {"9223372036854775807", INT64_MAX}));
    assert_refuses(units_parse_count, TEXTS("", "-1", "1.0", "1e3", "1 ", "9223372036854775808"));
    assert_parses(units_parse_integer, EXAMPLES({"-5", -5}, {"5", 5}));
    assert_refuses(units_parse_integer, TEXTS("-", "--5", "5-", "-99999999999999999999"));
    assert_formats(units_format_count, EXAMPLES({"0", 0}, {"999", 999}, {"-1,005", -1005},
                                                {"-9,223,372,036,854,775,808", INT64_MIN}));
}

START_TEST(fractions)
{
    const char *const pairs[][2] = {
        {"2.5", "5/2"}, {"10/4", "5/2"}, {".125", "1/8"}, {"3.0", "3"}, {"0/7", "0"}};
    Fraction fraction;
    Error error;
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        ck_assert_msg(units_parse_fraction(pairs[i][0], &fraction, &error), "%s", error.message);
        ShortText actual = units_format_fraction(fraction);
        ck_assert_str_eq(actual.text, pairs[i][1]);
    }
    const char *const bad[] = {"",   ".",     "1/0", "-1",
                               "1/", "1.5/2", "2,5", "0.12345678901234567890"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        ck_assert_msg(!units_parse_fraction(bad[i], &fraction, &error), "took '%s'", bad[i]);
    }
}

START_TEST(durations)
{
    assert_parses(units_parse_duration,
                  EXAMPLES({"0", 0}, {"3600", 3600}, {"90m", 5400}, {"1.5H", 5400}, {"3d", 259200},
                           {"1w", 604800}, {"1d12h", 129600}, {"48:00:01", 172801},
                           {"2-03:04:05", 183845}, {"36500d", DURATION_MAX}));
    assert_refuses(units_parse_duration,
                   TEXTS("", "h", "-1", "1.5", "0.5s", "10:00", "00:60:00", "1m1h", "1h1h", "1h30",
                         "3x", "36501d", "9223372036854775807w", "9223372036854775807-01:00:00"));
    assert_formats(units_format_duration,
                   EXAMPLES({"0s", 0}, {"1m", 60}, {"1d1s", 86401}, {"1d2h3m4s", 93784}));
    assert_formats(units_format_rough_duration,
                   EXAMPLES({"59s", 59}, {"1d", 86401}, {"1d2h", 93784}));
}

START_TEST(instants)
{
    const int64_t july = 1782864000; /* 2026-07-01T00:00:00Z */
    assert_parses(units_parse_time,
                  EXAMPLES({"1782864000", july}, {"2026-07-01", july},
                           {"2026-07-01T08:00:05Z", july + 28805}, {"2026-07-01 00:01", july + 60},
                           {"2026-07-01T09:00:00+09:00", july}, {"2026-06-30T18:30-0530", july},
                           {"2026-07-01T00:00:00.987Z", july}, {"2024-02-29", 1709164800},
                           {"9999-12-31T23:59:59Z", TIME_MAX}));
    assert_refuses(units_parse_time,
                   TEXTS("", "now", "2026-02-29", "2026-13-01", "2026-00-10", "2026-07-00",
                         "2026-7-1", "2026-07-01T24:00", "2026-07-01T08", "1969-12-31",
                         "1970-01-01T00:00+01:00", "1782864000000", "2026-07-01T00:00:00Zx"));
    assert_formats(units_format_time, EXAMPLES({"2026-07-01T08:00:05Z", july + 28805}));
}

START_TEST(memory_sizes)
{
    assert_parses(units_parse_memory,
                  EXAMPLES({"512", 512}, {"512M", 512}, {"4g", 4096}, {"4GB", 4096},
                           {"1.5TiB", 1572864}, {"1K", 1}, {"1025k", 2}, {"0", 0}));
    assert_refuses(units_parse_memory, TEXTS("", "G", "-1G", "4X", "4GG", "99999999999P"));
    assert_formats(units_format_memory,
                   EXAMPLES({"0M", 0}, {"1536M", 1536}, {"4G", 4096}, {"1024P", INT64_C(1) << 40}));
}

START_TEST(core_hours)
{
    assert_parses(units_parse_core_hours, EXAMPLES({"1", 3600}, {"0.5", 1800}, {"1/3", 1200},
                                                   {"0.0001", 0}, {"0.0002", 1}));
    assert_refuses(units_parse_core_hours, TEXTS("-1", "1,000", "9223372036854775807"));
    assert_formats(units_format_core_hours,
                   EXAMPLES({"0.00", 17}, {"0.01", 18}, {"1.00", 3599}, {"1,234.50", 4444200},
                            {"2,562,047,788,015,215.50", INT64_MAX}));
}

START_TEST(negative_core_hours)
{
    assert_formats(units_format_core_hours,
                   EXAMPLES({"-0.50", -1800}, {"-1,234.50", -4444200}, {"-0.01", -18},
                            {"0.00", -17}, {"-2,562,047,788,015,215.50", INT64_MIN}));
}

Suite *units_suite(void)
{
    const TTest *tests[] = {
        whole_numbers, fractions,  durations,           instants,
        memory_sizes,  core_hours, negative_core_hours,
    };
    return suite_of("units", tests, COUNT_OF(tests));
}
