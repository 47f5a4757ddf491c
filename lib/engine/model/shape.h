/* What a job asks for, and the bounds within which a job can start now. */
#pragma once

#include "lib/common/memory.h"
#include "lib/engine/model/resources.h"

typedef struct {
    Resources size;
    int64_t time_limit;
} Shape;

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
