/* What one pending job stands to lose if its start is delayed. */
#pragma once

#include "lib/engine/fairshare/remaining.h"

typedef struct {
    const ValueCurve *curve;
    double scale; /* for the cap of its class */
    int64_t age;
    Remaining remaining;
} JobLoss;

/* `prospect` need not be initialized. It borrows from the job and the default curve. */
void job_loss_of(const Job *job, const ValueCurve *default_curve, int64_t now, JobLoss *job_loss);

/* Its expected value if it starts now, less that if it starts after `delay`. Exact, for any
 * distribution. */
long double job_loss_at(const JobLoss *job_loss, double delay);

/* The part of a fall's drop that the spread of the remaining time has met, by the delay. */
double job_loss_spread_progress(const JobLoss *job_loss, const Fall *fall, double delay);

/* The derivative of that. It rises and then falls, since the density does. */
double job_loss_spread_pace(const JobLoss *job_loss, const Fall *fall, double delay);
