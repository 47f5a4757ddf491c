/* Reads what slurmdbd knows: the accounts, the earlier usage factors, and the runs that have ended.
 * Each call makes a connection of its own, so that no connection goes stale. */
#pragma once

#include "client/bridges/core/source.h"

/* A transaction that set the UsageFactor of one QOS or more. A job's record does not have its
 * factor, so these transactions are the only way to learn the factor of an old run. */
typedef struct {
    uint32_t id; /* a later transaction has a larger id */
    int64_t time;
    const char *subject; /* a name, or a condition like "(name='low' || name='idle')" */
    Fraction usage_factor;
} FactorChange;

/* Empty when zeroed. The arena of `accounts` owns all texts. */
typedef struct {
    Accounts accounts;
    int64_t top_association_priority;
    int64_t top_qos_priority;
    ARRAY(FactorChange) factor_changes;
} Accounting;

/* Replaces the contents. On failure they are unchanged. */
bool accounting_read(Accounting *accounting, const char *cluster, Error *error);
void accounting_free(Accounting *accounting);

/* Gives the usage factor that the QOS `name` had at a time. `list` has the present factors. Returns
 * false if the factor is unknown. */
bool accounting_usage_factor_at(const Accounting *accounting, const QosList *list, const char *name,
                                int64_t time, Fraction *factor);

/* As Source.read_ended_runs. */
bool accounting_read_runs(const char *cluster, RunFilter filter, JobList *runs, Error *error);
