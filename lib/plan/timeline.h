/* Changes to the free resources of a partition, in order of time. */
#pragma once

#include "lib/base/memory.h"
#include "lib/site/resources.h"

typedef struct {
    int64_t time;
    Resources freed; /* negative where resources are taken */
} TimelineStep;

/* One step per time. Empty when zeroed. */
typedef ARRAY(TimelineStep) Timeline;

/* Frees `times` x `size` at `time`. A step that comes to nothing is dropped. */
void timeline_add(Timeline *timeline, int64_t time, const Resources *size, int64_t times);

size_t timeline_count_before(const TimelineStep *steps, size_t count, int64_t time);
