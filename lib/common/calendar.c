#include "lib/common/calendar.h"

#include <string.h>

#include "lib/common/date.h"

Day calendar_day(const Calendar *calendar, int64_t time)
{
    return divide_down(time + zone_offset(&calendar->zone, time), SECONDS_PER_DAY);
}

/* A change of offset may skip midnight or repeat it, so near one the second is searched for. */
int64_t calendar_day_start(const Calendar *calendar, Day day)
{
    int64_t midnight = day * SECONDS_PER_DAY;
    int64_t low = midnight - SECONDS_PER_DAY;
    int64_t high = midnight + SECONDS_PER_DAY;
    int64_t offset = zone_offset(&calendar->zone, low);
    if (offset == zone_offset(&calendar->zone, high)) {
        return midnight - offset;
    }
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        *(calendar_day(calendar, middle) < day ? &low : &high) = middle;
    }
    return high;
}

Month month_of_day(Day day)
{
    CivilDate date = date_of_day(day);
    return date.year * MONTHS_PER_YEAR + date.month - 1;
}

Day month_first_day(Month month)
{
    int64_t year = divide_down(month, MONTHS_PER_YEAR);
    return date_to_day((CivilDate){year, (int)(month - year * MONTHS_PER_YEAR) + 1, 1});
}

Month calendar_month(const Calendar *calendar, int64_t time)
{
    return month_of_day(calendar_day(calendar, time));
}

static Span span_of_months(const Calendar *calendar, Month first, int count)
{
    return (Span){calendar_day_start(calendar, month_first_day(first)),
                  calendar_day_start(calendar, month_first_day(first + count))};
}

Span calendar_month_span(const Calendar *calendar, Month month)
{
    return span_of_months(calendar, month, 1);
}

int64_t calendar_year_of_month(const Calendar *calendar, Month month)
{
    return (month - (calendar->year_start - 1)) / MONTHS_PER_YEAR;
}

int64_t calendar_year(const Calendar *calendar, int64_t time)
{
    return calendar_year_of_month(calendar, calendar_month(calendar, time));
}

Span calendar_year_span(const Calendar *calendar, int64_t year)
{
    return span_of_months(calendar, calendar_nth_month(calendar, year, 1), MONTHS_PER_YEAR);
}

int calendar_month_number(const Calendar *calendar, Month month)
{
    return (int)((month - (calendar->year_start - 1)) % MONTHS_PER_YEAR) + 1;
}

Month calendar_nth_month(const Calendar *calendar, int64_t year, int number)
{
    return year * MONTHS_PER_YEAR + (calendar->year_start - 1) + (number - 1);
}

ShortText day_format(Day day)
{
    ShortText text = units_format_time(day * SECONDS_PER_DAY);
    text.text[strcspn(text.text, "T")] = '\0';
    return text;
}

ShortText month_format(Month month)
{
    return units_format("%04d-%02d", (int)(month / MONTHS_PER_YEAR),
                        (int)(month % MONTHS_PER_YEAR) + 1);
}

static bool looks_like_day(const char *text)
{
    return strlen(text) == strlen("2026-09-30") && text[4] == '-';
}

bool day_parse(const char *text, Day *day, Error *error)
{
    int64_t midnight = 0;
    if (!looks_like_day(text) || !units_parse_time(text, &midnight, error)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' is not a day; write it as 2026-09-30",
                    text);
    }
    *day = midnight / SECONDS_PER_DAY;
    return true;
}

bool month_parse(const char *text, Month *month, Error *error)
{
    Day first = 0;
    if (!day_parse(units_format("%s-01", text).text, &first, error)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' is not a month; write it as 2026-09",
                    text);
    }
    *month = month_of_day(first);
    return true;
}

bool calendar_parse_date(const Calendar *calendar, const char *text, int64_t *time, Error *error)
{
    if (!units_parse_time(text, time, error)) {
        return false;
    }
    if (looks_like_day(text)) {
        *time = calendar_day_start(calendar, *time / SECONDS_PER_DAY);
    }
    return true;
}
