/* The time R that a pending job has still to run, as a distribution.
 *
 * Its duration is its own; else, with durations.learn, what its membership's runs suggest; else its
 * time limit. That is cut to the limit, and R is what exceeds the work done, or 0.
 *
 * A continuous duration gives two bins, at 0 and at the most, and a spread between them. */
#pragma once

#include "lib/engine/model/job.h"

typedef struct {
    const Distribution *distribution; /* NULL if there is no spread */
    double work_done;
    double most;
    double at_limit; /* P(D >= limit) */
    double weight;   /* P(0 < R < most) */
} Spread;

typedef struct {
    Spread spread;
    long double total_weight; /* what the bins' weights are divided by */
    size_t bin_count;
    Bin bins[HISTOGRAM_BINS_MAX];
} Remaining;

/* `remaining` need not be initialized. It borrows from the job. */
void remaining_of(const Job *job, Remaining *remaining);

long double remaining_mean(const Remaining *remaining);

/* P(time < R < most, and R > 0), for any time. */
double spread_above(const Spread *spread, double time);

/* The integral of spread_above. */
double spread_integral(const Spread *spread, double from, double until);

double spread_density(const Spread *spread, double time);
