/* The UsageFactor of each of Slurm's QOS, which sacct does not print. */
#pragma once

#include "lib/site/entity.h"

#define USAGE_FACTORS_COMMAND "sacctmgr -P show qos format=Name,UsageFactor"

/* By QOS. Empty when zeroed. */
typedef Registry UsageFactors;

/* Reads a saved listing, whose factors then count at all times. The message begins with the path.
 */
bool usage_factors_read(UsageFactors *factors, const char *path, Error *error);

/* Runs the sacctmgr that is on the PATH, for some seconds at most. Fails unless its Slurm knows the
 * cluster, which may be empty for any. Earlier factors come from its transactions, if it shows
 * them. So do those of a deleted QOS, whose own record Slurm sets back to 1. */
bool usage_factors_ask(UsageFactors *factors, const char *cluster, Error *error);

/* A fraction, which the factors own; or NULL if it is not known. */
const char *usage_factor_at(const UsageFactors *factors, const char *name, int64_t time);

void usage_factors_free(UsageFactors *factors);
