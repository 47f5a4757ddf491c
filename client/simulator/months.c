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
    months->open_month = calendar_nth_month(&months->calendar, FIRST_YEAR, 1);
}

int64_t months_next_end(const Months *months)
{
    return calendar_month_span(&months->calendar, months->open_month).until - months->start_time;
}

void months_add_closing(Months *months, int64_t pool, int64_t carried)
{
    ClosedMonth closed = {.month = months->open_month++, .pool = pool, .carried = carried};
    ARRAY_PUSH(months->closed, closed);
}

void months_add_project(Months *months, ClosedProject project)
{
    ClosedMonth *latest = &months->closed.items[months->closed.count - 1];
    project.project = arena_copy_text(&months->names, project.project);
    ARRAY_PUSH(latest->projects, project);
}

void months_free(Months *months)
{
    for (size_t i = 0; i < months->closed.count; i++) {
        ARRAY_FREE(months->closed.items[i].projects);
    }
    ARRAY_FREE(months->closed);
    arena_free(&months->names);
}
