/* The baseline for Least Lost Value: the published method, which takes every pair of jobs. */
#pragma once

#include "client/simulator/trace.h"

enum {
    POINT_COUNT = 4,
    BIN_COUNT = 4,
};

/* The bins are equally likely and within the job's limit. Ages are on the scale of the run times,
 * so that few of the curves' corners are too far off to matter. */
typedef struct {
    long ages[POINT_COUNT];
    long values[POINT_COUNT];
    long bins[BIN_COUNT];
} Stakes;

/* Made up from the job's id. */
Stakes stakes_of(const TraceJob *job);

/* For jobs that have only just been submitted. */
double lowest_net_value_by_pairs(const TraceJob *jobs, size_t count);
