/* What an import of history asks of the database. */
#pragma once

#include "daemon/store/store.h"
#include "lib/import/past_run.h"

typedef struct {
    bool is_known; /* a job with its id has a run with its start time */
    bool is_live;  /* its own job is still pending or running */
    /* Of the ended job that it belongs to: its own, or one whose last word was a requeue. */
    OptionalAmount submit_time;
} RunMatch;

/* Sees only what has been saved. */
RunMatch past_run_match(Database *database, const Cluster *cluster, const PastRun *run);

/* Records that the domain has runs which its values do not reflect. */
void values_mark_owed(Database *database, const Domain *domain);

/* Works out the values of each such domain from its whole history. Returns whether there was one.
 */
bool values_rebuild_owed(Database *database, Engine *engine);
