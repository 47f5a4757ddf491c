/* The mathematics of a job's duration D, and of the time R that a pending job has still to run.
 * Least Lost Value (llv.c) and start forecasts use it.
 *
 * D is the duration that the job states; else, with durations.learn, an estimate from its
 * membership's recent runs; else its time limit. R = max(min(D, limit) - work done, 0). Call
 * remaining_of, and then read R's bins and its continuous part. */
#pragma once

#include "lib/engine/model/job.h"

/* For a D that is not a histogram, and a time of 0 or more: the density, which has one peak or
 * plateau; P(D > time); and E[min(D, time)], which is the integral of the survival from 0. */
double continuous_density(const Distribution *distribution, double time);
double continuous_survival(const Distribution *distribution, double time);
double continuous_mean_up_to(const Distribution *distribution, double time);

/* A continuous D gives R two bins, at 0 and at its maximum `most`, and this part between them. */
typedef struct {
    const Distribution *distribution; /* NULL if R has no continuous part */
    double work_done;
    double most;
    double at_limit; /* P(D >= limit) */
    double weight;   /* P(0 < R < most) */
} ContinuousPart;

typedef struct {
    ContinuousPart continuous;
    long double total_weight; /* what the bins' weights are divided by */
    size_t bin_count;
    Bin bins[HISTOGRAM_BINS_MAX];
} Remaining;

/* `remaining` need not be initialized. It borrows from the job. */
void remaining_of(const Job *job, Remaining *remaining);
long double remaining_mean(const Remaining *remaining);

/* P(time < R < most, and R > 0), for any time; and the integral of that. */
double continuous_part_above(const ContinuousPart *part, double time);
double continuous_part_integral(const ContinuousPart *part, double from, double until);
