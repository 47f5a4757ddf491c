#include "lib/jobs/day_walk.h"

bool day_walk_next(DayWalk *walk, DayUsage *piece)
{
    for (; walk->span_index <= walk->run->suspensions.count; walk->span_index++) {
        Span span = run_active_span(walk->run, walk->span_index, walk->window.until);
        int64_t from = amount_max(span.from, walk->window.from);
        if (from < span.until) {
            piece->day = calendar_day(walk->calendar, from);
            int64_t day_end =
                amount_max(calendar_day_start(walk->calendar, piece->day + 1), from + 1);
            walk->window.from = amount_min(span.until, day_end);
            piece->usage = run_usage_within(walk->run, (Span){from, walk->window.from});
            return true;
        }
    }
    return false;
}
