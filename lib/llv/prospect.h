/* What one pending job stands to lose if its start is delayed. */
#pragma once

#include "lib/llv/remaining.h"

typedef struct {
    const ValueCurve *curve;
    double scale; /* for the cap of its class */
    int64_t age;
    Remaining remaining;
} Prospect;

/* `prospect` need not be initialized. It borrows from the job and the default curve. */
void prospect_of(const Job *job, const ValueCurve *default_curve, int64_t now, Prospect *prospect);

/* Its expected value if it starts now, less that if it starts after `delay`. Exact, for any
 * distribution. */
long double prospect_loss(const Prospect *prospect, double delay);

/* The part of a fall's drop that the spread of the remaining time has met, by the delay. */
double prospect_spread_progress(const Prospect *prospect, const Fall *fall, double delay);

/* The derivative of that. It rises and then falls, since the density does. */
double prospect_spread_pace(const Prospect *prospect, const Fall *fall, double delay);
