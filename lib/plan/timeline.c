#include "lib/plan/timeline.h"

static size_t position_of(const Timeline *timeline, int64_t time)
{
    size_t low = 0;
    size_t high = timeline->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (timeline->items[middle].time < time) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

void timeline_add(Timeline *timeline, int64_t time, const Resources *size, int64_t times)
{
    size_t position = position_of(timeline, time);
    if (position == timeline->count || timeline->items[position].time != time) {
        ARRAY_INSERT(*timeline, position, ((TimelineStep){.time = time}));
    }
    Resources *freed = &timeline->items[position].freed;
    resources_add(freed, size, times);
    if (memcmp(freed, &(Resources){0}, sizeof(*freed)) == 0) {
        ARRAY_REMOVE(*timeline, position);
    }
}
