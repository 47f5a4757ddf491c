#include "lib/plan/timeline.h"

size_t timeline_count_before(const TimelineStep *steps, size_t count, int64_t time)
{
    size_t low = 0;
    size_t high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (steps[middle].time < time) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

void timeline_add(Timeline *timeline, int64_t time, const Resources *size, int64_t times)
{
    size_t position = timeline_count_before(timeline->items, timeline->count, time);
    if (position == timeline->count || timeline->items[position].time != time) {
        ARRAY_INSERT(*timeline, position, ((TimelineStep){.time = time}));
    }
    Resources *freed = &timeline->items[position].freed;
    resources_add(freed, size, times);
    if (memcmp(freed, &(Resources){0}, sizeof(*freed)) == 0) {
        ARRAY_REMOVE(*timeline, position);
    }
}
