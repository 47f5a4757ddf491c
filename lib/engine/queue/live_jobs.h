/* Keeps the indexes of live jobs up to date. A pending job is in its partition's queue and in the
 * timers. A started job is in its partition's runs and releases, and counts for the balances and
 * the usage of its projects. Every live job is in the job counts and the limit counters.
 *
 * To change a live job, call live_jobs_remove, edit the job, and call live_jobs_insert. When
 * something else changes where pending jobs belong, call one of the refresh functions. */
#pragma once

#include "lib/engine/model/site.h"

void live_jobs_insert(Site *site, Job *job);
void live_jobs_remove(Site *site, Job *job);

/* These move pending jobs to where they now belong: one job, a partition's, or all. Call them when
 * a job's timer is due, and when a partition, a class or a setting has changed. */
void live_jobs_refresh_job(Site *site, Job *job);
void live_jobs_refresh_partition(Site *site, const Partition *partition);
void live_jobs_refresh_all(Site *site);

/* Refreshes the jobs beneath one node. The cost does not grow with the rest of the queue. */
void live_jobs_refresh_beneath(Site *site, const ShareNode *node);

/* Refreshes the jobs that do not fit `bound`, together with the other jobs of their memberships. */
void live_jobs_refresh_larger(Site *site, const Partition *partition, const Resources *bound);

/* Call it when nodes of the cluster have changed, with node_use_note_change for each, or its pooled
 * resources or its partitions have. `kinds_changed` is false if only the states of nodes did. It
 * looks at only those jobs that begin or cease to fit. */
void live_jobs_follow_nodes(Site *site, const Cluster *cluster, bool kinds_changed);

/* Removes every live job beneath `node`. live_jobs_insert_all puts them back, and frees the
 * list. */
JobList live_jobs_remove_beneath(Site *site, const ShareNode *node);
void live_jobs_insert_all(Site *site, JobList *jobs);
