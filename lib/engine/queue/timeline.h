/* A timeline: the changes to the free resources of a partition, in order of time. */
#pragma once

#include "lib/engine/model/resources.h"

typedef struct {
    int64_t time;
    Resources freed; /* negative where resources are taken */
} TimelineStep;

/* It has one step for each time. Empty when zeroed. */
typedef struct Timeline {
    ARRAY(TimelineStep);
} Timeline;

/* Records that `size`, multiplied by `times`, becomes free at `time`; or is taken, if `times` is
 * negative. A step whose amounts all come to 0 is removed. */
void timeline_add(Timeline *timeline, int64_t time, const Resources *size, int64_t times);

size_t timeline_count_before(const TimelineStep *steps, size_t count, int64_t time);

/* Sorts steps that were pushed in any order. Several may then have the same time. Only
 * timeline_add_all and timeline_of_least accept such a timeline. */
void timeline_sort(Timeline *timeline);

/* Adds each step of `term`, multiplied by `times`, to `sum`. */
void timeline_add_all(Timeline *sum, const Timeline *term, int64_t times);

/* A timeline's level at a time is the sum of its steps up to then. This sets `least` so that its
 * level is always the lower of the other two, resource by resource. Neither of those may ever be
 * negative, and that of `first` must end at 0. */
void timeline_of_least(Timeline *least, const Timeline *first, const Timeline *second);
