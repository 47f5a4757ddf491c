#include "lib/engine/queue/timers.h"

static void put(Timers *timers, size_t position, Timer timer)
{
    timers->items[position] = timer;
    timer.job->timer_slot = (uint32_t)position + 1;
}

/* Puts `timer` in the heap, starting from the vacant `position`. */
static void sift(Timers *timers, size_t position, Timer timer)
{
    while (position > 0 && timer.due < timers->items[(position - 1) / 2].due) {
        put(timers, position, timers->items[(position - 1) / 2]);
        position = (position - 1) / 2;
    }
    for (size_t child = 2 * position + 1; child < timers->count; child = 2 * position + 1) {
        if (child + 1 < timers->count && timers->items[child + 1].due < timers->items[child].due) {
            child++;
        }
        if (timer.due <= timers->items[child].due) {
            break;
        }
        put(timers, position, timers->items[child]);
        position = child;
    }
    put(timers, position, timer);
}

void timers_set(Timers *timers, Job *job, int64_t due)
{
    if (job->timer_slot != 0) {
        size_t position = job->timer_slot - 1;
        job->timer_slot = 0;
        Timer last = timers->items[--timers->count];
        if (position < timers->count) {
            sift(timers, position, last);
        }
    }
    if (due != TIME_NEVER) {
        Timer timer = {due, job};
        ARRAY_PUSH(*timers, timer);
        sift(timers, timers->count - 1, timer);
    }
}

const Timer *timers_first(const Timers *timers)
{
    return timers->count > 0 ? &timers->items[0] : NULL;
}
