/* Works out what Slurm billed for imported runs, where sacct does not say.
 *
 * Slurm leaves a `billing` of 0 out of AllocTRES. Before 17.11 it had no `billing` at all, and
 * billed the cores. So a run without `billing` is free only if Slurm is known to have printed
 * `billing` at that time.
 *
 * sacct does not print the UsageFactor of a run's QOS. That comes from sacctmgr.
 *
 * Call slurm_billing_note for every run of the file. Then get the factors, with
 * slurm_billing_read_factors or slurm_billing_fetch_factors. Then call slurm_billing_complete
 * for every run. */
#pragma once

#include "client/import/past_runs.h"
#include "lib/engine/model/entity.h"

#define USAGE_FACTORS_COMMAND "sacctmgr -P show qos format=Name,UsageFactor"

/* Empty when zeroed. */
typedef struct {
    OptionalAmount stated_since; /* from this time on, a missing `billing` means 0 */
    Registry factors;            /* the UsageFactor of each QOS, by name */
    int64_t with_qos;            /* this and the next two: runs seen by slurm_billing_note */
    int64_t billed_without_qos;
    int64_t with_only_cores;
    int64_t billed_as_zero; /* runs that slurm_billing_complete set to 0 */
} SlurmBilling;

void slurm_billing_note(SlurmBilling *billing, const Fairshare__V1__PastRun *run);

/* Reads the saved output of USAGE_FACTORS_COMMAND. Its factors then apply to runs of any date. The
 * error's message begins with the path. */
bool slurm_billing_read_factors(SlurmBilling *billing, const char *path, Error *error);

/* Runs the sacctmgr that is on the PATH, with a time limit. `cluster` is the one that the file
 * names, or empty. Fails if Slurm does not know that cluster.
 *
 * Past values of the factors come from `sacctmgr show transactions`, if Slurm allows that. So do
 * the factors of a deleted QOS, because Slurm resets the factor of such a QOS to 1. */
bool slurm_billing_fetch_factors(SlurmBilling *billing, const char *cluster, Error *error);

/* Sets the run's usage factor and its billing of 0, where they apply. The run then borrows from
 * `billing`. */
void slurm_billing_complete(SlurmBilling *billing, Fairshare__V1__PastRun *run);

void slurm_billing_free(SlurmBilling *billing);
