/* A sync, for a resource manager that was away: begin, ordinary events, end.
 *
 * The end closes as lost the cluster's jobs that no event has named since the begin. A sync that
 * never ends closes nothing. */
#pragma once

#include "lib/engine/model/job.h"

/* Opens a sync, in place of any that is open. Returns its id. */
int64_t sync_begin(struct Engine *engine, Cluster *cluster);

/* Records that the resource manager has named the job. */
void sync_note_report(struct Engine *engine, Job *job);

/* Fills the empty `lost`, whose jobs last until the changes are cleared. Ending the latest sync
 * again succeeds and closes nothing; any other id is refused. */
bool sync_end(struct Engine *engine, Cluster *cluster, int64_t sync_id, JobList *lost,
              Error *error);
