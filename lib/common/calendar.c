#include "lib/common/calendar.h"

enum {
    EPOCH_YEAR = 1970,
    DAYS_IN_400_YEARS = 146097,
};

static int64_t leap_years_through(int64_t year)
{
    return amount_divide_down(year, 4) - amount_divide_down(year, 100) +
           amount_divide_down(year, 400);
}

Day date_to_day(CivilDate date)
{
    static const int days_before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
    int64_t leap_days = leap_years_through(date.month > 2 ? date.year : date.year - 1) -
                        leap_years_through(EPOCH_YEAR - 1);
    return (date.year - EPOCH_YEAR) * 365 + leap_days + days_before[date.month - 1] + date.day - 1;
}

/* The year and the month are each guessed too late if anything, and then corrected. */
CivilDate date_of_day(Day day)
{
    CivilDate date = {EPOCH_YEAR + amount_divide_down(day * 400, DAYS_IN_400_YEARS) + 1, 1, 1};
    while (date_to_day(date) > day) {
        date.year--;
    }
    date.month = (int)((day - date_to_day(date)) / 31) + 1;
    date.month += date.month < 12;
    if (date_to_day(date) > day) {
        date.month--;
    }
    date.day += (int)(day - date_to_day(date));
    return date;
}

/* The position of the change that is in force at `time`, or 0 if there is none. */
static size_t find_change(const Zone *zone, int64_t time)
{
    size_t low = 0;
    size_t high = zone->change_count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(zone->changes[middle].time <= time ? &low : &high) = middle;
    }
    return low;
}

int64_t zone_offset(const Zone *zone, int64_t time)
{
    return zone->change_count > 0 ? zone->changes[find_change(zone, time)].offset : 0;
}

static Day zone_day(const Zone *zone, int64_t time)
{
    return amount_divide_down(time + zone_offset(zone, time), SECONDS_PER_DAY);
}

/* A change of offset may skip midnight or repeat it. Near a change, the day's first second is
 * therefore found by binary search. */
static int64_t zone_day_start(const Zone *zone, Day day)
{
    int64_t midnight = day * SECONDS_PER_DAY;
    int64_t low = midnight - SECONDS_PER_DAY;
    int64_t high = midnight + SECONDS_PER_DAY;
    if (zone->change_count == 0) {
        return midnight;
    }
    size_t change = find_change(zone, low);
    if (change + 1 == zone->change_count || zone->changes[change + 1].time > high) {
        return midnight - zone->changes[change].offset;
    }
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        *(zone_day(zone, middle) < day ? &low : &high) = middle;
    }
    return high;
}

bool zone_add_change(Zone *zone, int64_t time, int64_t offset)
{
    while (zone->change_count > 0 && zone->changes[zone->change_count - 1].time >= time) {
        zone->change_count--;
    }
    if (zone->change_count > 0 && zone->changes[zone->change_count - 1].offset == offset) {
        return true;
    }
    if (zone->change_count == ZONE_CHANGES_MAX || offset <= -SECONDS_PER_DAY ||
        offset >= SECONDS_PER_DAY) {
        return false;
    }
    zone->changes[zone->change_count++] = (ZoneChange){time, offset};
    return true;
}

bool zone_has_same_offsets(const Zone *a, const Zone *b)
{
    return a->change_count == b->change_count &&
           memcmp(a->changes, b->changes, a->change_count * sizeof(ZoneChange)) == 0;
}

bool zone_update(Zone *zone, const Zone *newer, int64_t now)
{
    /* If it is still yesterday by the newer table, the old offset holds until today begins. */
    Day today = zone_day(zone, now);
    int64_t from = zone_day(newer, now + 1) < today ? zone_day_start(newer, today) : now + 1;
    from = amount_max(from, now + 1);
    bool fits = zone_add_change(zone, from, zone_offset(newer, from));
    for (size_t i = find_change(newer, from) + 1; fits && i < newer->change_count; i++) {
        fits = zone_add_change(zone, newer->changes[i].time, newer->changes[i].offset);
    }
    return fits;
}

Day calendar_day(const Calendar *calendar, int64_t time)
{
    return zone_day(&calendar->zone, time);
}

int64_t calendar_day_start(const Calendar *calendar, Day day)
{
    return zone_day_start(&calendar->zone, day);
}

Month month_of_day(Day day)
{
    CivilDate date = date_of_day(day);
    return date.year * MONTHS_PER_YEAR + date.month - 1;
}

Day month_first_day(Month month)
{
    int64_t year = amount_divide_down(month, MONTHS_PER_YEAR);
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
