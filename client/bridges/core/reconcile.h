/* Compares a job's cache entry (what fairshared has been told) with what the resource manager says
 * now, and makes the events for the difference. Nothing here does I/O: the events are added to a
 * batch, which the caller sends.
 *
 * A run is identified by its job's id and its start time, because a requeue may renew the
 * submission time. Events carry the manager's own times. So the bill is the same however late or
 * however often the bridge sees a job. */
#pragma once

#include "client/bridges/core/job_cache.h"

/* Events that wait to be sent. Empty when zeroed. The cache entries must outlast their events. */
typedef struct {
    ARRAY(Fairshare__V1__JobEvent *) events;
    ARRAY(CachedJob *) jobs; /* one for each event */
    Arena arena;
} EventBatch;

/* Whether the job has a run that fairshared has neither open nor billed. */
bool reconcile_is_new_run(const CachedJob *cached, const ManagerJob *job);

/* Whether a run of the job has ended between two polls, as at a requeue or a resize. The controller
 * shows only the current run, so only accounting can tell when the earlier one ended. */
bool reconcile_misses_a_run(const CachedJob *cached, const ManagerJob *job);

/* Adds the events to the batch, and updates the entry as if the daemon had accepted them. If the
 * entry's open run is no longer the job's run, the open run is ended at the job's new submission
 * time. The texts of `target` must outlast the entry. `usage_factor` is for a new run, and may be
 * empty. */
void reconcile(EventBatch *batch, CachedJob *cached, const ManagerJob *job, JobTarget target,
               const char *usage_factor);

/* Cancels a pending job that the manager has dropped without leaving a record. */
void reconcile_vanished(EventBatch *batch, CachedJob *cached);
