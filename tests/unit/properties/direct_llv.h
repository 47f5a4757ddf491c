/* Least Lost Value by its definition, as the reference for the fast one.
 *
 * It shares nothing with the engine: jobs are plain numbers, each pair of jobs is looked at, and
 * continuous durations are integrated numerically from their densities. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    DIRECT_CURVES_MAX = 2,
    DIRECT_POINTS_MAX = 4,
    DIRECT_BINS_MAX = 3,
};

typedef struct {
    double weight;
    int count;
    double ages[DIRECT_POINTS_MAX];
    double values[DIRECT_POINTS_MAX];
} DirectCurve;

typedef enum {
    LAW_LIMIT,
    LAW_FIXED,
    LAW_HISTOGRAM,
    LAW_UNIFORM,
    LAW_NORMAL,
    LAW_LOGNORMAL,
    LAW_EXPONENTIAL,
} Law;

typedef struct {
    int curve_count;
    DirectCurve curves[DIRECT_CURVES_MAX];
    double cap; /* or 0 */
    Law law;
    double parameters[DIRECT_BINS_MAX]; /* in the order of the text; of a histogram, the times */
    double weights[DIRECT_BINS_MAX];
    double age;
    double limit;
    double work_done;
    bool held;

    double lost; /* these are filled in by direct_appraise */
    double gained;
    double run_time;
} DirectJob;

/* The most that the job can lose. */
double direct_stake(const DirectJob *job);

void direct_appraise(DirectJob *jobs, size_t count, bool horizon_is_max);
