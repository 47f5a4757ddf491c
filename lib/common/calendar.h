/* A domain's days, months and allocation years. */
#pragma once

#include "lib/common/units.h"
#include "lib/common/zone.h"

typedef int64_t Day;   /* days since 1970-01-01 on the wall calendar */
typedef int64_t Month; /* 12 x the calendar year, plus 0 for January */

enum {
    MONTHS_PER_YEAR = 12
};

/* From `from`, up to and not including `until`. */
typedef struct {
    int64_t from;
    int64_t until;
} Span;

/* An allocation year is named by the calendar year in which it begins. */
typedef struct {
    int64_t year_start; /* the month of the calendar year, from 1 */
    Zone zone;
} Calendar;

Day calendar_day(const Calendar *calendar, int64_t time);
int64_t calendar_day_start(const Calendar *calendar, Day day);

Month calendar_month(const Calendar *calendar, int64_t time);
Span calendar_month_span(const Calendar *calendar, Month month);

int64_t calendar_year(const Calendar *calendar, int64_t time);
int64_t calendar_year_of_month(const Calendar *calendar, Month month);
Span calendar_year_span(const Calendar *calendar, int64_t year);

/* Between a month and its number in the allocation year, from 1 to 12. */
int calendar_month_number(const Calendar *calendar, Month month);
Month calendar_nth_month(const Calendar *calendar, int64_t year, int number);

Month month_of_day(Day day);
Day month_first_day(Month month);

ShortText day_format(Day day);       /* 2026-09-30 */
ShortText month_format(Month month); /* 2026-09 */
bool day_parse(const char *text, Day *day, Error *error);
bool month_parse(const char *text, Month *month, Error *error);

/* A day means its first second in the calendar's zone. Any other time is as for units_parse_time.
 */
bool calendar_parse_date(const Calendar *calendar, const char *text, int64_t *time, Error *error);
