#include "client/simulator/months.h"

#include "lib/common/zone_file.h"
#include "lib/engine/commands/settings.h"

/* The year is fixed, so that a replay always gives the same result. An allocation year that
 * begins in 2025 has 365 days, in whichever month it begins. */
enum {
    FIRST_YEAR = 2025
};

void months_begin(Months *months, const Overrides *settings)
{
    Settings in_force = settings_resolve(settings, NULL);
    months->calendar.year_start = in_force.year_start;
    Error unused; /* the zone was checked with the settings */
    zone_file_read(in_force.time_zone, &months->calendar.zone, &unused);
    months->start_time = calendar_year_span(&months->calendar, FIRST_YEAR).from;
    months->first_month = calendar_nth_month(&months->calendar, FIRST_YEAR, 1);
}

int64_t months_next_end(const Months *months)
{
    Month open_month = months->first_month + (Month)months->closed.count;
    return calendar_month_span(&months->calendar, open_month).until - months->start_time;
}

void months_free(Months *months)
{
    ARRAY_FREE(months->closed);
    arena_free(&months->arena);
}
