/* Keeps each live job where its fields say that it belongs: in its partition's queue and the
 * timers while pending, in the partition's releases once started, and in the job counts.
 *
 * To change a live job, withdraw it, edit it and place it again. */
#pragma once

#include "lib/engine/model/site.h"

void live_jobs_insert(Site *site, Job *job);
void live_jobs_remove(Site *site, Job *job);

/* Moves a pending job whose timer has come, or whose partition, class or settings have changed. */
void live_jobs_refresh_job(Site *site, Job *job);
void live_jobs_refresh_partition(Site *site, const Partition *partition);
void live_jobs_refresh_all(Site *site);

/* The same for those beneath one node, at a cost that does not grow with the rest of the queue. */
void live_jobs_refresh_beneath(Site *site, const ShareNode *node);

/* Likewise for those that do not fit `room`, and their memberships' others. */
void live_jobs_refresh_larger(Site *site, const Partition *partition, const Resources *bound);

/* Withdraws every live job beneath `node`. live_jobs_insert_all places them and frees the list. */
JobList live_jobs_remove_beneath(Site *site, const ShareNode *node);
void live_jobs_insert_all(Site *site, JobList *jobs);
