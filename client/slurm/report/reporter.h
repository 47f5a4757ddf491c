/* Keeps fairshared up to date with Slurm, and catches up after any of them was away.
 *
 * Catching up is a sync that stays open until accounting has been read to the present. The daemon
 * remembers where an open sync began, so nothing is skipped if the bridge dies meanwhile. */
#pragma once

#include "client/slurm/pace.h"
#include "client/slurm/report/batch.h"
#include "client/slurm/report/unbilled.h"
#include "client/slurm/source/controller.h"

/* Zero it, set the first five fields, and read the unbilled runs. The owner may read layout,
 * accounts and snapshot. */
typedef struct {
    Link *link;
    Pace *pace;
    const ModeStore *store;
    const char *wanted_cluster; /* or NULL */
    int64_t patience;           /* the seconds that a job may wait for accounting */

    Layout layout;
    Accounts accounts;
    QosList qos;
    Snapshot snapshot;
    Site site;
    KnownJobs known;
    Batch batch;

    bool is_in_step;       /* false calls for a new sync */
    int64_t sync_id;       /* 0 unless a sync is open */
    int64_t caught_up_to;  /* in a sync, accounting has been read up to here */
    int64_t snapshot_time; /* when the controller was last asked for its jobs */
    int64_t report_time;
    int64_t heard_time; /* of the cluster, as the daemon last gave it */
    int64_t polls;
    int64_t accounts_poll; /* the poll in which the accounts were last read */
    bool accounting_is_away;
    ARRAY(uint32_t) recalls; /* the records whose earlier runs accounting is to be asked for */
    int64_t recall_from;     /* those runs ended after this */
    Unbilled unbilled;
} Reporter;

/* Reads Slurm once, and reports what is new. After a failure the next poll catches up. */
bool reporter_poll(Reporter *reporter, Error *error);

void reporter_free(Reporter *reporter);
