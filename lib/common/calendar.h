/* Days, months and allocation years in a time zone.
 *
 * Everything here is arithmetic on plain data. A Zone is a table of offsets, which zone_file.h
 * reads from the host's files. The C library's gmtime_r and timegm are avoided too: they take a
 * lock, and a forked child would wait for ever if another thread held that lock at the fork. */
#pragma once

#include "lib/common/units.h"

typedef int64_t Day;   /* days since 1970-01-01, by the local date */
typedef int64_t Month; /* 12 x the calendar year, plus 0 for January */

enum {
    MONTHS_PER_YEAR = 12,
    ZONE_NAME_SIZE = 64,
    ZONE_CHANGES_MAX = 1024,
};

/* A date of the Gregorian calendar. */
typedef struct {
    int64_t year;
    int month; /* from 1 to 12 */
    int day;   /* from 1 */
} CivilDate;

/* A day past the end of its month counts on into the next month. */
Day date_to_day(CivilDate date);
CivilDate date_of_day(Day day);

Month month_of_day(Day day);
Day month_first_day(Month month);

ShortText day_format(Day day);       /* 2026-09-30 */
ShortText month_format(Month month); /* 2026-09 */
bool day_parse(const char *text, Day *day, Error *error);
bool month_parse(const char *text, Month *month, Error *error);

typedef struct {
    int64_t time;
    int64_t offset; /* seconds east of UTC, from that time on */
} ZoneChange;

/* A time zone, with its changes of offset in order of time. The first offset also holds before its
 * time. A zone without changes is UTC. */
typedef struct {
    char name[ZONE_NAME_SIZE];
    size_t change_count;
    ZoneChange changes[ZONE_CHANGES_MAX];
} Zone;

int64_t zone_offset(const Zone *zone, int64_t time);

/* Makes `offset` hold from `time` on, in place of any changes at or after that time. Fails if the
 * table is full, or if the offset is a day or more. */
bool zone_add_change(Zone *zone, int64_t time, int64_t offset);

/* Whether the two tables are the same, whatever their names. */
bool zone_has_same_offsets(const Zone *a, const Zone *b);

/* Brings the future of `zone` in line with `newer`, a later edition of the same zone. No time up to
 * `now` changes its date, and the date does not step back. Fails as zone_add_change does. */
bool zone_update(Zone *zone, const Zone *newer, int64_t now);

/* The times from `from`, up to and not including `until`. */
typedef struct {
    int64_t from;
    int64_t until;
} Span;

/* A domain's calendar. An allocation year is named by the calendar year in which it begins. */
typedef struct {
    int64_t year_start; /* the month in which the allocation year begins, from 1 */
    Zone zone;
} Calendar;

Day calendar_day(const Calendar *calendar, int64_t time);
int64_t calendar_day_start(const Calendar *calendar, Day day);

Month calendar_month(const Calendar *calendar, int64_t time);
Span calendar_month_span(const Calendar *calendar, Month month);

/* The years of these three are allocation years. */
int64_t calendar_year(const Calendar *calendar, int64_t time);
int64_t calendar_year_of_month(const Calendar *calendar, Month month);
Span calendar_year_span(const Calendar *calendar, int64_t year);

/* Converts between a month and its number in the allocation year, from 1 to 12. */
int calendar_month_number(const Calendar *calendar, Month month);
Month calendar_nth_month(const Calendar *calendar, int64_t year, int number);

/* As units_parse_time, but a date without a time means the start of that day in the zone. */
bool calendar_parse_date(const Calendar *calendar, const char *text, int64_t *time, Error *error);
