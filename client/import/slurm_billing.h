/* The UsageFactor of each of Slurm's QOS, which sacct does not print. */
#pragma once

#include "client/import/past_runs.h"
#include "lib/engine/model/entity.h"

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

/* Empty when zeroed. */
typedef struct {
    OptionalAmount stated_since; /* the time from which no `billing` means 0 */
    UsageFactors factors;
    int64_t with_qos; /* these three count the runs that were noted */
    int64_t billed_without_qos;
    int64_t with_only_cores;
    int64_t made_free; /* by slurm_bills_complete */
} SlurmBills;

void slurm_bills_note(SlurmBills *bills, const Fairshare__V1__PastRun *run);

/* Gets the factors from sacctmgr. `cluster` is the one that the file names, or empty. */
bool slurm_bills_ask(SlurmBills *bills, const char *cluster, Error *error);

/* The run then borrows from the bills. */
void slurm_bills_complete(SlurmBills *bills, Fairshare__V1__PastRun *run);

void slurm_bills_free(SlurmBills *bills);
