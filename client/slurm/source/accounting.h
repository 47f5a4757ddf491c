/* What slurmdbd knows: the accounts, earlier usage factors, and the runs that have ended. Each
 * call makes a connection of its own, so that none goes stale. */
#pragma once

#include "client/slurm/source/job.h"
#include "client/slurm/source/qos.h"
#include "lib/common/error.h"

typedef struct {
    const char *account;
    const char *parent; /* of an account; empty under Slurm's root */
    const char *user;   /* empty for an account */
    int64_t shares;     /* -1 if it has none of its own */
    uint32_t position;  /* in a walk of the tree */
} Association;

/* Empty when zeroed. The arena owns the texts. */
typedef struct {
    ARRAY(Association) associations; /* parents first; without the root and its own users */
    int64_t top_association_priority;
    int64_t top_qos_priority;
    FactorChanges factor_changes;
    Arena arena;
} Accounts;

/* Replaces the accounts. Failure leaves them. */
bool accounting_read_accounts(const char *cluster, Accounts *accounts, Error *error);
void accounts_free(Accounts *accounts);

typedef struct {
    int64_t from;
    int64_t until;
    const uint32_t *numbers; /* of the jobs' records; with none, all jobs */
    size_t number_count;
} RunFilter;

/* Fills the empty list with the runs that ended within the times, in the order of their ends, and
 * with the jobs that were cancelled then while waiting. The caller frees it, also on failure. */
bool accounting_read_runs(const char *cluster, RunFilter filter, SlurmJobs *runs, Error *error);
