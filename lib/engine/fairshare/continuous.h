/* The mathematics of the four continuous distributions, for a duration D and a time of 0 or more.
 */
#pragma once

#include "lib/engine/model/job_estimates.h"

/* Each has one peak or plateau. */
double continuous_density(const Distribution *distribution, double time);

/* P(D > time). */
double continuous_survival(const Distribution *distribution, double time);

/* E[min(D, time)], which is the integral of the survival from 0. */
double continuous_mean_up_to(const Distribution *distribution, double time);
