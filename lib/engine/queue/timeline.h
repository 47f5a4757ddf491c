/* Changes to the free resources of a partition, in order of time. */
#pragma once

#include "lib/engine/model/resources.h"

typedef struct {
    int64_t time;
    Resources freed; /* negative where resources are taken */
} TimelineStep;

/* One step per time. Empty when zeroed. */
typedef ARRAY(TimelineStep) Timeline;

/* Frees `times` x `size` at `time`. A step that comes to nothing is dropped. */
void timeline_add(Timeline *timeline, int64_t time, const Resources *size, int64_t times);

size_t timeline_count_before(const TimelineStep *steps, size_t count, int64_t time);

/* For steps that were pushed in any order. Several may then have one time, which only the two
 * functions below allow. */
void timeline_sort(Timeline *timeline);

void timeline_add_all(Timeline *sum, const Timeline *term, int64_t times);

/* Sets `least` to the steps of whichever running sum is lower, resource by resource. Neither sum is
 * ever negative, and the first ends at nothing. */
void timeline_of_least(Timeline *least, const Timeline *first, const Timeline *second);

/* Empty when zeroed. */
typedef struct Releases {
    Timeline timeline; /* leaves out suspended jobs, whose ends move with the clock */
} Releases;
