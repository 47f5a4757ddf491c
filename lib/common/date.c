#include "lib/common/date.h"

enum {
    EPOCH_YEAR = 1970,
    DAYS_IN_400_YEARS = 146097,
};

static int64_t leap_years_through(int64_t year)
{
    return divide_down(year, 4) - divide_down(year, 100) + divide_down(year, 400);
}

int64_t date_to_day(CivilDate date)
{
    static const int days_before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
    int64_t leap_days = leap_years_through(date.month > 2 ? date.year : date.year - 1) -
                        leap_years_through(EPOCH_YEAR - 1);
    return (date.year - EPOCH_YEAR) * 365 + leap_days + days_before[date.month - 1] + date.day - 1;
}

/* Each guess is on the late side, and is then walked back. */
CivilDate date_of_day(int64_t day)
{
    CivilDate date = {EPOCH_YEAR + divide_down(day * 400, DAYS_IN_400_YEARS) + 1, 1, 1};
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
