/* Completes what Slurm billed for the runs of a file, once all of it has been read.
 *
 * Slurm leaves a `billing` of 0 out of AllocTRES. Before 17.11 it had none at all, and the cores
 * counted. So a run without it is free only if its Slurm is known to state it. */
#pragma once

#include "client/import/history/run_sink.h"
#include "client/import/history/usage_factors.h"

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
