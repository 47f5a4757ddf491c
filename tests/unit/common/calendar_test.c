/* Days, months and allocation years, in zones whose clocks change. */
#include <time.h>

#include "lib/common/calendar.h"
#include "lib/common/zone_file.h"
#include "tests/unit/suites.h"

static Calendar calendar_in(const char *zone, int year_start)
{
    Calendar calendar = {.year_start = year_start};
    Error error;
    ck_assert_msg(zone_file_read(zone, &calendar.zone, &error), "%s", error.message);
    return calendar;
}

static void assert_day_begins(const Calendar *calendar, const char *date, const char *expected)
{
    Day day = 0;
    Error error;
    ck_assert(day_parse(date, &day, &error));
    int64_t start = calendar_day_start(calendar, day);
    ShortText text = units_format_time(start);
    ck_assert_str_eq(text.text, expected);
    ck_assert_int_eq(calendar_day(calendar, start), day);
    ck_assert_int_eq(calendar_day(calendar, start - 1), day - 1);
}

static int64_t hours_in(const Calendar *calendar, const char *text)
{
    Month month = 0;
    Error error;
    ck_assert(month_parse(text, &month, &error));
    Span span = calendar_month_span(calendar, month);
    return (span.until - span.from) / SECONDS_PER_HOUR;
}

START_TEST(daylight_saving_changes_the_length_of_days_and_months)
{
    Calendar zurich = calendar_in("Europe/Zurich", 7);
    assert_day_begins(&zurich, "2026-03-29", "2026-03-28T23:00:00Z");
    assert_day_begins(&zurich, "2026-03-30", "2026-03-29T22:00:00Z");
    assert_day_begins(&zurich, "2026-10-26", "2026-10-25T23:00:00Z");
    assert_day_begins(&zurich, "2100-07-01", "2100-06-30T22:00:00Z");
    ck_assert_int_eq(hours_in(&zurich, "2026-03"), 743);
    ck_assert_int_eq(hours_in(&zurich, "2026-10"), 745);
    ck_assert_int_eq(hours_in(&zurich, "2028-02"), 696);
}

START_TEST(day_whose_midnight_is_skipped_begins_at_the_change)
{
    Calendar asuncion = calendar_in("America/Asuncion", 7);
    assert_day_begins(&asuncion, "2017-10-01", "2017-10-01T04:00:00Z");
    assert_day_begins(&asuncion, "2017-10-02", "2017-10-02T03:00:00Z");
    ck_assert_int_eq(hours_in(&asuncion, "2017-09"), 720);
}

START_TEST(day_whose_midnight_is_repeated_begins_at_the_first)
{
    Calendar havana = calendar_in("America/Havana", 7);
    assert_day_begins(&havana, "2020-11-01", "2020-11-01T04:00:00Z");
    assert_day_begins(&havana, "2020-11-02", "2020-11-02T05:00:00Z");
}

START_TEST(year_is_named_by_its_beginning_and_numbers_its_months)
{
    Calendar tokyo = calendar_in("Asia/Tokyo", 4);
    Span year = calendar_year_span(&tokyo, 2026);
    ShortText start = units_format_time(year.from);
    ck_assert_str_eq(start.text, "2026-03-31T15:00:00Z");
    ck_assert_int_eq(calendar_year(&tokyo, year.from - 1), 2025);
    ck_assert_int_eq(calendar_year(&tokyo, year.until - 1), 2026);
    ck_assert_int_eq(calendar_month_number(&tokyo, calendar_month(&tokyo, year.from)), 1);
    ck_assert_int_eq(calendar_month_number(&tokyo, calendar_month(&tokyo, year.until - 1)), 12);
    ShortText tenth = month_format(calendar_nth_month(&tokyo, 2026, 10));
    ck_assert_str_eq(tenth.text, "2027-01");
}

START_TEST(bare_day_is_local_and_any_other_time_is_not)
{
    Calendar tokyo = calendar_in("Asia/Tokyo", 4);
    int64_t of_day = 0;
    int64_t of_time = 0;
    Error error;
    ck_assert(calendar_parse_date(&tokyo, "2026-04-01", &of_day, &error));
    ck_assert(calendar_parse_date(&tokyo, "2026-04-01T00:00:00Z", &of_time, &error));
    ck_assert_int_eq(of_time - of_day, 9 * SECONDS_PER_HOUR);
}

START_TEST(malformed_days_and_months_are_refused)
{
    const char *const texts[] = {"", "2026", "2026-9", "2026-13", "2026-02-30", "1780000000"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        int64_t parsed = 0;
        Error error;
        ck_assert_msg(!day_parse(texts[i], &parsed, &error), "day '%s'", texts[i]);
        ck_assert_msg(!month_parse(texts[i], &parsed, &error), "month '%s'", texts[i]);
    }
}

START_TEST(every_date_is_that_of_the_c_library)
{
    int64_t wrong = 0;
    for (int64_t day = -1000; day <= TIME_MAX / SECONDS_PER_DAY; day++) {
        struct tm parts;
        gmtime_r(&(time_t){day * SECONDS_PER_DAY}, &parts);
        CivilDate date = date_of_day(day);
        wrong += date.year != parts.tm_year + 1900 || date.month != parts.tm_mon + 1 ||
                 date.day != parts.tm_mday || date_to_day(date) != day;
    }
    ck_assert_int_eq(wrong, 0);
}

Suite *calendar_suite(void)
{
    const TTest *tests[] = {
        daylight_saving_changes_the_length_of_days_and_months,
        day_whose_midnight_is_skipped_begins_at_the_change,
        day_whose_midnight_is_repeated_begins_at_the_first,
        year_is_named_by_its_beginning_and_numbers_its_months,
        bare_day_is_local_and_any_other_time_is_not,
        malformed_days_and_months_are_refused,
        every_date_is_that_of_the_c_library,
    };
    return suite_of("calendar", tests, COUNT_OF(tests));
}
