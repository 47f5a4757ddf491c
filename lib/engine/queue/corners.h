/* A summary of many shapes by a few corners: every shape is at least as large and as long as some
 * corner. If no corner fits, no shape does.
 *
 * One minimum per resource would not do: a narrow long job and a wide short one would pass for a
 * narrow short one. Up to CORNER_COUNT_MAX such extremes are kept exactly. Beyond that the two most
 * alike are merged, which may cost a search some time but never a job. */
#pragma once

#include "lib/engine/model/resources.h"

/* A job that runs for longer than `after` seconds has at most `room`. */
typedef struct {
    int64_t after;
    Resources room;
} FitStep;

/* A staircase: `after` rises from 0 and `room` never does. So if a shape is refused, so is every
 * shape that is at least as large and as long. */
typedef ARRAY(FitStep) Fit;

static inline bool fit_admits(const Fit *fit, const Shape *shape)
{
    size_t low = 0;
    size_t high = fit->count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (fit->items[middle].after < shape->time_limit) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return resources_fit(&shape->size, &fit->items[low].room);
}

enum {
    CORNER_COUNT_MAX = 15
};

/* Empty when zeroed. */
typedef struct {
    size_t count;
    Shape shapes[CORNER_COUNT_MAX + 1]; /* the last is spare, for merging */
} Corners;

void corners_add(Corners *corners, const Shape *shape);
void corners_add_all(Corners *corners, const Corners *others);
bool corners_may_fit(const Corners *corners, const Fit *fit);
