#include "lib/engine/queue/timeline.h"

static bool is_nothing(const Resources *size)
{
    return memcmp(size, &(Resources){0}, sizeof(*size)) == 0;
}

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
    if (is_nothing(freed)) {
        ARRAY_REMOVE(*timeline, position);
    }
}

static int compare_times(const void *a, const void *b)
{
    return amount_compare(((const TimelineStep *)a)->time, ((const TimelineStep *)b)->time);
}

void timeline_sort(Timeline *timeline)
{
    ARRAY_SORT(*timeline, compare_times);
}

typedef struct {
    const Timeline *timeline;
    size_t next;
} Reader;

static int64_t next_time(const Reader *reader)
{
    const Timeline *timeline = reader->timeline;
    return reader->next < timeline->count ? timeline->items[reader->next].time : TIME_NEVER;
}

/* Adds the steps at that time to `sum`. */
static void read_steps(Reader *reader, int64_t time, Resources *sum, int64_t times)
{
    while (next_time(reader) == time) {
        resources_add(sum, &reader->timeline->items[reader->next++].freed, times);
    }
}

static void append_unless_nothing(Timeline *timeline, const TimelineStep *step)
{
    if (!is_nothing(&step->freed)) {
        ARRAY_PUSH(*timeline, *step);
    }
}

void timeline_add_all(Timeline *sum, const Timeline *term, int64_t times)
{
    if (term->count == 0) {
        return;
    }
    Timeline result = {0};
    ARRAY_RESERVE(result, sum->count + term->count);
    Reader a = {.timeline = sum};
    Reader b = {.timeline = term};
    for (int64_t time; (time = amount_min(next_time(&a), next_time(&b))) != TIME_NEVER;) {
        TimelineStep step = {.time = time};
        read_steps(&a, time, &step.freed, 1);
        read_steps(&b, time, &step.freed, times);
        append_unless_nothing(&result, &step);
    }
    ARRAY_FREE(*sum);
    *sum = result;
}

void timeline_of_least(Timeline *least, const Timeline *first, const Timeline *second)
{
    Reader a = {.timeline = first};
    Reader b = {.timeline = second};
    Resources levels[2] = {0};
    Resources before = {0};
    least->count = 0;
    while (next_time(&a) != TIME_NEVER) {
        TimelineStep step = {.time = amount_min(next_time(&a), next_time(&b))};
        read_steps(&a, step.time, &levels[0], 1);
        read_steps(&b, step.time, &levels[1], 1);
        step.freed = levels[0];
        resources_lower_to(&step.freed, &levels[1]);
        resources_add(&step.freed, &before, -1);
        resources_add(&before, &step.freed, 1);
        append_unless_nothing(least, &step);
    }
}
