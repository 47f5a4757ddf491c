/* Gregorian dates by arithmetic alone. gmtime_r and timegm take a lock, which a forked child would
 * wait on forever if another thread held it at the fork. */
#pragma once

#include <stdint.h>

typedef struct {
    int64_t year;
    int month; /* from 1 to 12 */
    int day;   /* from 1 */
} CivilDate;

/* Days count from 1 January 1970. A day past the end of its month runs on into the next. */
int64_t date_to_day(CivilDate date);
CivilDate date_of_day(int64_t day);

static inline int64_t divide_down(int64_t dividend, int64_t divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}
