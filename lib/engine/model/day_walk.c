#include "lib/engine/model/day_walk.h"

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
            int64_t seconds = walk->seconds_before + from - span.from;
            piece->usage =
                width_usage_between(walk->run->width, seconds, seconds + walk->window.from - from);
            return true;
        }
        walk->seconds_before += span.until - span.from;
    }
    return false;
}
